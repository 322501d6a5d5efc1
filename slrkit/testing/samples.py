"""Generated clips and features to test plug-ins on."""

from pathlib import Path
from typing import Any

import numpy as np

from slrkit import demo
from slrkit.clips import Clip
from slrkit.features.base import Feature
from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import HOLISTIC, Layout
from slrkit.features.pixels import Flow, Frames
from slrkit.interfaces.component import Consumer

_FPS = 25


def sample_clips(folder: Path) -> list[Clip]:
    """Draw six short clips of a cartoon signer into a folder, with OpenPose JSON beside them."""
    demo.write_demo(folder, {"train": 1})
    return [Clip(video.stem, video) for video in sorted(folder.glob("videos/*.mp4"))]


def sample_features(
    component: Consumer,
    *,
    frames: int = 40,
    size: tuple[int, int] = (256, 256),
    hands: bool = True,
    seed: int = 0,
) -> dict[str, Any]:
    """Make random Keypoints, Frames or Flow for each of a component's `inputs`."""
    rng = np.random.default_rng(seed)
    made: dict[str, Feature] = {}
    for name, accepted in component.inputs().items():
        if issubclass(Keypoints, accepted):
            layout = Layout("sample", HOLISTIC.points + tuple(HOLISTIC.lacks(component.points())))
            made[name] = _keypoints(layout, frames, size, hands, rng)
        elif issubclass(Frames, accepted):
            pixels = rng.integers(256, size=(frames, *size[::-1], 3), dtype=np.uint8)
            made[name] = Frames.collect(pixels, fps=_FPS)
        elif issubclass(Flow, accepted):
            fields = rng.standard_normal((max(1, frames - 1), *size[::-1], 2), np.float32)
            made[name] = Flow.collect(fields, fps=_FPS)
        else:
            raise TypeError(f"there is no sample of {name!r}, {accepted}. Give your own.")
    return made


def _keypoints(
    layout: Layout, frames: int, size: tuple[int, int], hands: bool, rng: np.random.Generator
) -> Keypoints:
    resting = rng.uniform(0.25, 0.75, (len(layout), 3))
    for name, x in (("right_shoulder", 0.35), ("left_shoulder", 0.65)):
        resting[layout.points.index(name), :2] = x, 0.5
    moving = resting + rng.normal(0, 0.004, (frames, len(layout), 3)).cumsum(0)
    confidence = np.ones((frames, len(layout)))
    # Trackers lose hands now and then.
    lost = np.arange(frames) % 9 == 4 if hands else np.ones(frames, bool)
    confidence[np.outer(lost, ["_hand_" in name for name in layout.points])] = 0
    rows = np.dstack([moving * (*size, size[0]), confidence])
    return Keypoints.from_rows(rows, layout, fps=_FPS, size=size)
