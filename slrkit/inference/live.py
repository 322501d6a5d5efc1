"""`slrkit.Live`: camera frames in, signs out."""

import math
import threading
import time
from collections.abc import Iterable, Iterator

import numpy as np

from slrkit.errors import InputError
from slrkit.features.keypoints import Keypoints
from slrkit.inference.answers import Event
from slrkit.inference.inputs import FRAMES
from slrkit.inference.latest import Latest
from slrkit.inference.segmenter import Pauses
from slrkit.inference.spotter import Spotter
from slrkit.interfaces.extractor import Tracker
from slrkit.model import Model, check_top
from slrkit.video import Frame, limits

# Frames closer together than this add nothing, and would only fill memory.
_SHORTEST_STEP_S = 1 / 90


class Live:
    """Follows one camera. Each camera needs its own; they can share the model.

    Attributes:
        layout: The names of the landmarks that it tracks.
        keypoints: The last frame's landmarks, with any mirror image undone.
        dropped: The frames that it skipped because they came too fast.
    """

    def __init__(
        self, model: Model, *, top: int = 5, mirrored: bool = False, pauses: Pauses | None = None
    ) -> None:
        """Raise InputError if the model's keypoint source can't track."""
        check_top(top)
        if cause := model.inputs.why_not_live():
            raise InputError(f"{cause}.")
        self._model, self._top, self._mirrored = model, top, mirrored
        self._pauses = pauses or Pauses()
        self._extractor = model.inputs.keypoint_source().component
        self.layout = self._extractor.layout(FRAMES)
        self.keypoints: Keypoints | None = None
        self.dropped = 0
        self._origin_s: float | None = None
        self._time_s, self._count = -math.inf, 0
        self._size: tuple[int, int] | None = None
        self._tracker, self._spotter = self._afresh()

    @property
    def signing(self) -> bool:
        """Whether a sign has started and not yet ended."""
        return self._spotter.segmenter.signing

    def push(self, pixels: np.ndarray, time_s: float | None = None) -> list[Event]:
        """Take the next frame, and return what it shows to have started or ended.

        Args:
            pixels: (H, W, 3) uint8 RGB. OpenCV's BGR must be converted.
            time_s: When it was recorded, by any clock that rises. The default is now, counted
                from the first frame.
        """
        size = _size_of(pixels)
        time_s = self._now_s() if time_s is None else float(time_s)
        if not (math.isfinite(time_s) and time_s >= self._time_s):
            raise InputError(f"a frame's time must rise: {time_s:g} s follows {self._time_s:g} s.")
        if time_s - self._time_s < _SHORTEST_STEP_S:
            self.dropped += 1
            return []
        events = []
        if size != self._size:  # as when a phone is turned
            events = self.finish()
            self._size = size
            self._tracker, self._spotter = self._afresh()
        # A copy, since a camera reuses its buffer.
        pixels = np.array(pixels[:, ::-1] if self._mirrored else pixels, order="C")
        pixels.flags.writeable = False
        rows = self._tracker.push(Frame(pixels, time_s, self._count))
        self._time_s, self._count = time_s, self._count + 1
        self.keypoints = Keypoints.from_rows(rows[None], self.layout, fps=1, size=size)
        kept = pixels if self._model.inputs.needs_pixels else None
        return events + self._spotter.push(time_s, np.array(rows), kept)

    def finish(self) -> list[Event]:
        """End the sign that is under way, as when the camera stops. More frames may follow."""
        return self._spotter.finish()

    def follow(self, camera: Iterable[np.ndarray]) -> Iterator[Event]:
        """Read a camera's frames on a thread of their own, and yield the events until they end.

        A frame that is still waiting when the next arrives is dropped, so it never falls behind.
        """
        latest: Latest[tuple[np.ndarray, float]] = Latest()

        def read() -> None:
            try:
                for pixels in camera:
                    if not latest.put((np.array(pixels), self._now_s())):
                        break
                latest.close()
            except BaseException as error:
                latest.close(error)

        threading.Thread(target=read, name="slrkit-camera", daemon=True).start()
        try:
            for frame, skipped in latest:
                self.dropped += skipped
                yield from self.push(*frame)
            yield from self.finish()
        finally:
            latest.close()

    def _afresh(self) -> tuple[Tracker, Spotter]:
        spotter = Spotter(self._model, self.layout, self._size, pauses=self._pauses, top=self._top)
        return self._extractor.tracker(), spotter

    def _now_s(self) -> float:
        now_s = time.monotonic()
        self._origin_s = self._origin_s or now_s
        return now_s - self._origin_s


def _size_of(pixels: np.ndarray) -> tuple[int, int]:
    shape, dtype = np.shape(pixels), getattr(pixels, "dtype", type(pixels).__name__)
    if dtype != np.uint8 or shape[2:] != (3,) or 0 in shape:
        raise InputError(
            f"a frame must be a uint8 RGB array of shape (height, width, 3), "
            f"not {dtype} of shape {shape}."
        )
    limits.check_size(shape[1], shape[0])
    return shape[1], shape[0]
