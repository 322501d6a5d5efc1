"""Hand-made keypoints and blank videos, for the extractors that read files."""

import numpy as np

from slrkit import Keypoints, Source
from slrkit.video import VideoOptions, write_video

SIZE = (160, 120)
UPPER_BODY = {
    "nose": (0.5, 0.25),
    "neck": (0.5, 0.45),
    "right_shoulder": (0.4, 0.45),
    "left_shoulder": (0.6, 0.45),
    "right_elbow": (0.35, 0.7),
    "left_elbow": (0.65, 0.7),
    "right_wrist": (0.45, 0.6),
    "left_wrist": (0.62, 0.9),
}


def signer(layout, frames, *, size=SIZE, fps=25):
    """An upper body whose nose has x = width / 2 + frame / 8, so that a row names its frame."""
    rows = np.zeros((frames, len(layout), 3))
    for name, (x, y) in UPPER_BODY.items():
        if name in layout.points:
            rows[:, layout.points.index(name)] = x * size[0], y * size[1], 0.9
    rows[:, layout.points.index("nose"), 0] += np.arange(frames) / 8
    return Keypoints.from_rows(rows, layout, fps=fps, size=size)


def frames_of(keypoints, width=SIZE[0]):
    """The frame that each row came from; -1 where the signer is missing."""
    numbers = (keypoints["nose"][:, 0] - width / 2) * 8
    return np.nan_to_num(numbers, nan=-1).round().astype(int).tolist()


def blank_video(path, frames, *, size=SIZE, fps=25):
    write_video(path, [np.zeros((size[1], size[0], 3), np.uint8)] * frames, fps=fps)
    return path


def extract(extractor, clip, fps=None):
    return extractor.extract(Source(clip, VideoOptions(fps=fps)), {})
