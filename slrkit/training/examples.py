"""Labelled clips, prepared for one stream."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from slrkit import progress
from slrkit.clips import Clip
from slrkit.errors import ClipError
from slrkit.extraction.store import FeatureStore
from slrkit.features.keypoints import Keypoints
from slrkit.interfaces.stream import Stream

_MEMORY_BUDGET_BYTES = 1 << 30


class Examples:
    """What `Stream.prepare` gives for each clip: in memory up to a budget, then from the cache.

    Attributes:
        clips: Those that could be prepared.
        labels: (B,) each clip's gloss as a class index.
        failures: Why the other clips could not, by clip id.
        layout: That of the first clip's keypoints, if the stream reads keypoints.
    """

    def __init__(
        self, stream: Stream, clips: Sequence[Clip], store: FeatureStore, glosses: Sequence[str]
    ) -> None:
        names = list(stream.inputs())
        self._prepare: Callable[[Clip], Any] = lambda clip: stream.prepare(store.load(clip, names))
        self._kept: list[Any] = []
        self.clips: list[Clip] = []
        self.failures: dict[str, str] = {}
        held_bytes = 0
        with progress.task("Preparing", len(clips)) as advance:
            for clip in clips:
                advance()
                try:
                    prepared = self._prepare(clip)
                except ClipError as error:
                    self.failures[clip.id] = str(error)
                    continue
                self.clips.append(clip)
                held_bytes += getattr(prepared, "nbytes", None) or store.size_bytes(clip, names)
                if held_bytes <= _MEMORY_BUDGET_BYTES:
                    self._kept.append(prepared)
        self.glosses, self.labels = glosses, labels_of(self.clips, glosses)
        first = store.load(self.clips[0], names).get(stream.feature) if self.clips else None
        self.layout = first.layout if isinstance(first, Keypoints) else None

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, place: int) -> Any:
        return self._kept[place] if place < len(self._kept) else self._prepare(self.clips[place])


def labels_of(clips: Sequence[Clip], glosses: Sequence[str]) -> np.ndarray:
    """Return each clip's class index, or -1 if its gloss is not among `glosses`."""
    index: Mapping[str, int] = {gloss: place for place, gloss in enumerate(glosses)}
    return np.array([index.get(clip.gloss, -1) for clip in clips], np.int64)
