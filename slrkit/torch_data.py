"""A stream's inputs as a plain torch data set."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

from slrkit.clips import Clip
from slrkit.errors import ClipError, InputError
from slrkit.interfaces.stream import Stream
from slrkit.library import ClipFeatures
from slrkit.training.examples import labels_of
from slrkit.wording import count, some

logger = logging.getLogger(__name__)


class StreamDataset(torch.utils.data.Dataset[tuple[torch.Tensor, int]]):
    """Gives (view, class index) for each clip; the index is -1 for a gloss not in `glosses`.

    With `augment`, views have one shape and draw on torch's random numbers, so `manual_seed` and
    a DataLoader's workers behave as usual. Without it, their length may follow the clip's.

    Attributes:
        clips: Those that can be used.
        failures: Why the others can't, by id.
    """

    def __init__(
        self,
        stream: Stream,
        features: ClipFeatures,
        clips: Iterable[Clip],
        glosses: Sequence[str],
        *,
        augment: bool = False,
    ) -> None:
        if absent := [name for name in stream.inputs() if name not in features.names]:
            raise InputError(f"the stream reads {absent}, but the features are {features.names}.")
        self.stream, self.augment, self._features = stream, augment, features
        self.clips: list[Clip] = []
        self.failures: dict[str, str] = {}
        for clip in clips:
            try:
                self._prepared(clip)
                self.clips.append(clip)
            except ClipError as error:
                self.failures[clip.id] = features.failures.get(clip.id, str(error))
        if self.failures:
            left_out = count(len(self.failures), "clip"), some(list(self.failures))
            logger.warning("%s left out; `failures` says why: %s.", *left_out)
        self.labels = labels_of(self.clips, glosses)

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, place: int) -> tuple[torch.Tensor, int]:
        prepared = self._prepared(self.clips[place])
        if self.augment:
            rng = np.random.default_rng(int(torch.randint(2**62, ())))
            view = self.stream.train_view(prepared, rng)
        else:
            view = self.stream.test_view(prepared)
        return torch.from_numpy(view.copy()), int(self.labels[place])

    def _prepared(self, clip: Clip) -> Any:
        return self.stream.prepare(self._features.load(clip.id, self.stream.inputs()))
