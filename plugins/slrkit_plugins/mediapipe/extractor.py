"""The official Holistic graph behind slrkit's keypoint interface."""

import os
import platform
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Any

import numpy as np

from slrkit import Clip, KeypointExtractor, Layout, SetupError
from slrkit.errors import missing_extra
from slrkit.features.layouts import FACE_MESH, HOLISTIC, LEFT_HAND, MEDIAPIPE_POSE, RIGHT_HAND
from slrkit.video import Frame

_RELEASE = "0.10.21"
_ALTERNATIVE = "The 'holistic' extractor gives the same landmarks with no extra."
_OUTPUTS = {
    "pose_landmarks": MEDIAPIPE_POSE,
    "face_landmarks": FACE_MESH,
    "left_hand_landmarks": LEFT_HAND,
    "right_hand_landmarks": RIGHT_HAND,
}


class MediaPipe(KeypointExtractor):
    """Body, face and hand landmarks from MediaPipe Holistic at model complexity 1."""

    def setup(self) -> None:
        _holistic_class()

    def layout(self, clip: Clip) -> Layout:
        return HOLISTIC

    def tracker(self) -> "GraphTracker":
        return GraphTracker()


class GraphTracker:
    """One Holistic graph, which is closed when the tracker is dropped."""

    def __init__(self) -> None:
        holistic = _holistic_class()
        with _native_log_muted():
            # The other complexities download their models, so they are not on offer.
            self._graph = holistic(model_complexity=1)
            weakref.finalize(self, self._graph.close)
            # The graph starts, and logs, on threads of its own; a blank frame waits for them.
            self._graph.process(np.zeros((16, 16, 3), np.uint8))
        self._has_seen_someone = False

    def push(self, frame: Frame) -> np.ndarray:
        # The first landmarks set off one more warning.
        with nullcontext() if self._has_seen_someone else _native_log_muted():
            results = self._graph.process(frame.pixels)
        self._has_seen_someone |= results.pose_landmarks is not None
        parts = [_rows(getattr(results, name), len(points)) for name, points in _OUTPUTS.items()]
        height, width = frame.pixels.shape[:2]
        return np.concatenate(parts) * np.array([width, height, width, 1], np.float32)


def _rows(part: Any, count: int) -> np.ndarray:
    if part is None:
        return np.full((count, 4), (np.nan, np.nan, np.nan, 0), np.float32)
    # Only the body has visibilities. One that rounds to 0 must not mark its point as missing.
    return np.array(
        [
            (p.x, p.y, p.z, max(p.visibility, 1e-6) if p.HasField("visibility") else 1)
            for p in part.landmark
        ],
        np.float32,
    )


def _holistic_class() -> Any:
    if sys.version_info >= (3, 13):
        raise SetupError(
            f"the 'mediapipe' extractor needs mediapipe {_RELEASE}, which runs only on Python 3.12 "
            f"or older; this is Python {sys.version_info[0]}.{sys.version_info[1]}. {_ALTERNATIVE}"
        )
    if platform.machine() == "aarch64":
        raise SetupError(f"mediapipe {_RELEASE} has no build for Linux on ARM. {_ALTERNATIVE}")
    try:
        mediapipe = import_module("mediapipe")
    except ImportError as error:
        if error.name == "mediapipe":
            raise missing_extra("mediapipe", "the 'mediapipe' extractor") from error
        if "libGL" in str(error) or "libgthread" in str(error):
            raise SetupError(
                f"mediapipe's OpenCV can't load a system library ({error}). On Debian or Ubuntu, "
                f"run: apt-get install libgl1 libglib2.0-0. {_ALTERNATIVE}"
            ) from error
        raise SetupError(
            f"mediapipe is installed but can't be imported ({error}). "
            f"Run: pip install --force-reinstall mediapipe=={_RELEASE}. {_ALTERNATIVE}"
        ) from error
    if not hasattr(mediapipe, "solutions"):
        raise SetupError(
            f"mediapipe {mediapipe.__version__} has no Holistic. "
            f"Run: pip install mediapipe=={_RELEASE}. {_ALTERNATIVE}"
        )
    return mediapipe.solutions.holistic.Holistic


@contextmanager
def _native_log_muted() -> Iterator[None]:
    """Drop what MediaPipe's C++ writes to stderr, which has no switch. Its errors still raise."""
    saved, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(null, 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(null)
