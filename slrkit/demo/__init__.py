"""The synthetic data set that runs when no other is given.

Its glosses come in three families that differ only in movement, only in hand shape or only in the
face, so no one stream can tell them all apart.
"""

import csv
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from filelock import FileLock

from slrkit import progress
from slrkit.demo.drawing import draw
from slrkit.demo.signing import FPS, SIGNS, Signer, perform
from slrkit.digests import package_digest
from slrkit.features.layouts import BODY_25, LEFT_HAND, OPENPOSE_FACE, RIGHT_HAND
from slrkit.storage import cache_folder, write_file
from slrkit.video import write_video

SIGNERS = {"train": 8, "val": 2, "test": 4}
_MARKER = "SYNTHETIC.txt"
_OPENPOSE_PARTS = {
    "pose_keypoints_2d": BODY_25,
    "face_keypoints_2d": OPENPOSE_FACE,
    "hand_left_keypoints_2d": LEFT_HAND,
    "hand_right_keypoints_2d": RIGHT_HAND,
}


def folder() -> Path:
    """Return the demo's folder in the cache, drawing the clips the first time."""
    path = cache_folder() / f"demo-{package_digest(Path(__file__).parent)[:8]}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not is_demo(path):
            shutil.rmtree(path, ignore_errors=True)
            write_demo(path)
    return path


def is_demo(path: Path) -> bool:
    """Say whether a data set's path is a complete demo folder, or something in one."""
    return (path / _MARKER).is_file() or (path.parent / _MARKER).is_file()


def write_demo(path: Path, signers: Mapping[str, int] = SIGNERS) -> None:
    """Draw every gloss once for each signer: videos, OpenPose JSON beside them, and `labels.csv`.

    `signers` counts the cartoon signers of each split.
    """
    splits = [split for split, count in signers.items() for _ in range(count)]
    rows = []
    (path / "videos").mkdir(parents=True)
    with progress.task("Drawing the demo", len(splits) * len(SIGNS)) as advance:
        for number, split in enumerate(splits):
            signer = Signer.random(np.random.default_rng(number))
            for gloss in SIGNS:
                video = f"videos/{gloss}-{number:02d}.mp4"
                _write_clip(path / video, signer, gloss)
                rows.append([video, gloss, split, f"cartoon-{number:02d}"])
                advance()
    with (path / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["video", "gloss", "split", "signer"], *rows])
    write_file(path / _MARKER, "slrkit drew these clips. They show no real person or sign.\n")


def _write_clip(video: Path, signer: Signer, gloss: str) -> None:
    poses = perform(signer, SIGNS[gloss])
    write_video(video, (draw(signer, pose) for pose in poses), fps=FPS)
    (json_folder := video.with_suffix("")).mkdir()
    for frame, pose in enumerate(poses):
        person = {
            part: [v for name in names for v in _triple(pose.points.get(name))]
            for part, names in _OPENPOSE_PARTS.items()
        }
        file = json_folder / f"{video.stem}_{frame:012d}_keypoints.json"
        file.write_text(json.dumps({"version": 1.3, "people": [person]}), encoding="utf-8")


def _triple(point: np.ndarray | None) -> tuple[float, float, float]:
    return (0, 0, 0) if point is None else (round(float(point[0]), 2), round(float(point[1]), 2), 1)
