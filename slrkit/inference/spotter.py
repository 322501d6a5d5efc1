"""Names the signs in a run of frames: the part that a camera and a long video share."""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slrkit.clips import Clip
from slrkit.errors import ClipError
from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import Layout
from slrkit.inference.answers import Event, Prediction, Sign, SignStart
from slrkit.inference.inputs import FRAMES, Features
from slrkit.inference.segmenter import Pauses, Segmenter, Span
from slrkit.model import Model
from slrkit.video import Video
from slrkit.video.timing import Timing

_ROUNDING_S = 1e-6
_LONE_FRAME_S = 0.04


class _Moment(NamedTuple):
    time_s: float
    rows: np.ndarray
    pixels: np.ndarray | None


class Spotter:
    """Keeps the last few seconds, and gives each sign to the model as a clip of its own.

    The signer's keypoints are not extracted again. Other features are made from `recording` if
    there is one, and else from the pixels that were pushed.
    """

    def __init__(
        self,
        model: Model,
        layout: Layout,
        size: tuple[int, int] | None,
        *,
        pauses: Pauses,
        top: int,
        recording: Clip | None = None,
    ) -> None:
        self.segmenter = Segmenter(layout, pauses)
        self._model, self._layout, self._size = model, layout, size
        self._margin_s, self._top, self._recording = pauses.margin_s, top, recording
        self._moments: deque[_Moment] = deque()

    def push(
        self, time_s: float, rows: np.ndarray, pixels: np.ndarray | None = None
    ) -> list[Event]:
        """Take one frame's (V, 3 or 4) keypoints, as `Keypoints.from_rows` does."""
        self._moments.append(_Moment(time_s, rows, pixels))
        xy = np.where(rows[:, -1:] > 0, rows[:, :2], np.nan)
        events = [self._event(span) for span in self.segmenter.push(time_s, xy)]
        needed_from_s = self.segmenter.needed_from_s(time_s) - _ROUNDING_S
        while self._moments[0].time_s < needed_from_s:
            self._moments.popleft()
        return events

    def finish(self) -> list[Event]:
        """End the sign that is under way, if there is one."""
        return [self._event(span) for span in self.segmenter.finish()]

    def _event(self, span: Span) -> Event:
        if span.end_s is None:
            return SignStart(span.start_s)
        reach_s = self._margin_s + _ROUNDING_S
        moments = [
            m for m in self._moments if span.start_s - reach_s <= m.time_s <= span.end_s + reach_s
        ]
        name = (self._recording or FRAMES).id
        try:
            answer = self._model.answer(self._features(moments), name, top=self._top)
        except ClipError as error:
            answer = Prediction(name, error=str(error), caveat=self._model.caveat)
        return Sign(span.start_s, span.end_s, answer)

    def _features(self, moments: list[_Moment]) -> Features:
        inputs, start_s = self._model.inputs, moments[0].time_s
        times_s = np.array([moment.time_s for moment in moments]) - start_s
        step_s = float(np.median(np.diff(times_s))) if len(moments) > 1 else _LONE_FRAME_S
        timing = Timing(times_s, float(times_s[-1]) + step_s)
        fps = inputs.plan.video.fps or 1 / step_s
        plan = replace(inputs.plan, video=inputs.plan.video.model_copy(update={"fps": fps}))
        chosen, _ = timing.sample(0, None, fps)
        rows = np.stack([moments[index].rows for index in chosen])
        keypoints = Keypoints.from_rows(rows, self._layout, fps=fps, size=self._size)
        known = {inputs.keypoint_feature: keypoints} if inputs.keypoint_feature else {}
        if self._recording:
            end_s = start_s + timing.duration_s
            return plan.complete(known, replace(self._recording, start_s=start_s, end_s=end_s))
        assert self._size, "pushed pixels have a size"
        pictures = [moment.pixels for moment in moments if moment.pixels is not None]
        video = Video(lambda at: (pictures[i] for i in at), timing, self._size, FRAMES, fps)
        return plan.complete(known, FRAMES, video)
