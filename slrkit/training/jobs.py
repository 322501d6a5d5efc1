"""One stream of one run: trained, and its clips scored, unless the cache has that already."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout

from slrkit import progress
from slrkit.clips import Clip, Dataset
from slrkit.digests import content_digest, digest, package_digest
from slrkit.errors import InputError
from slrkit.evaluation.scores import Scores
from slrkit.extraction.store import FeatureStore
from slrkit.interfaces.stream import Stream
from slrkit.recipes.parts import Part
from slrkit.training.examples import Examples
from slrkit.training.scoring import score_views
from slrkit.training.team import ALONE, Team
from slrkit.training.trained import TrainedStream, restore_network
from slrkit.training.warm_start import WarmStart
from slrkit.wording import count

logger = logging.getLogger(__name__)

_SHARED_CODE = "training", "networks"


@dataclass(frozen=True)
class Outcome:
    """A trained stream, and its scores of the clips that it was asked about."""

    trained: TrainedStream
    scores: Scores


@dataclass(frozen=True)
class StreamJob:
    """A stream, with the data, seed and device that decide its weights."""

    name: str
    part: Part[Stream]
    dataset: Dataset
    store: FeatureStore
    seed: int
    device: str
    start: WarmStart | None = None
    _keys: dict[frozenset[str], str] = field(default_factory=dict, init=False, repr=False)

    @property
    def key(self) -> str:
        """The cache key of its weights, given the clips that have failed so far."""
        if (failed := frozenset(self.store.failures)) not in self._keys:
            self._keys[failed] = self._key()
        return self._keys[failed]

    @property
    def origin(self) -> str:
        """Names the weights that training starts from."""
        return self.start.origin if self.start else self.part.component.origin()

    @property
    def is_cached(self) -> bool:
        return self.store.cache.holds("streams", self.key)

    def outcome(self, clips: Sequence[Clip], team: Team = ALONE) -> Outcome:
        """Train the stream and score the clips, or take either from the cache."""
        trained = self._trained(team)
        return Outcome(trained, self._scores(trained, clips))

    def _key(self) -> str:
        stream = self.part.component
        data = [
            [(self._features_key(clip), clip.gloss) for clip in clips] for clips in self._splits()
        ]
        files = self.start.digest if self.start else list(map(content_digest, stream.files()))
        loop = [package_digest(Path(__file__).parents[1] / name) for name in _SHARED_CODE]
        setting = self.seed, torch.device(self.device).type
        return digest(self.part.digest(), files, loop, setting, self.dataset.glosses, data)

    def _trained(self, team: Team) -> TrainedStream:
        cache, key = self.store.cache, self.key
        checkpoint = cache.path("checkpoints", key)
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(checkpoint.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info("%s: waiting for another run that is training the same stream.", self.name)
            lock.acquire()
        try:
            if cache.holds("streams", key):
                logger.info("%s: trained before, taken from the cache.", self.name)
                return cache.load("streams", key, TrainedStream)
            trained = team.everywhere(partial(self._train, checkpoint))
            cache.store("streams", key, trained)
            checkpoint.unlink(missing_ok=True)
            return trained
        finally:
            lock.release()

    def _scores(self, trained: TrainedStream, clips: Sequence[Clip]) -> Scores:
        """Score clips in float32, as the saved model does."""
        cache, stream, glosses = self.store.cache, self.part.component, self.dataset.glosses
        weights = content_digest(cache.path("streams", self.key))
        key = digest(self.key, weights, [(clip.id, self._features_key(clip)) for clip in clips])
        if cache.holds("scores", key):
            return cache.load("scores", key, Scores)
        examples = Examples(stream, clips, self.store, glosses)
        probs = np.empty((0, len(glosses)), np.float32)
        if len(examples):
            network = restore_network(stream, len(glosses), trained.view, trained.weights)
            with progress.task(f"Scoring {self.name}", len(examples)) as advance:

                def view(place: int) -> np.ndarray:
                    advance()
                    return stream.test_view(examples[place])

                probs = score_views(network.to(self.device), map(view, range(len(examples))))
        scores = Scores(tuple(c.id for c in examples.clips), glosses, probs, examples.failures)
        cache.store("scores", key, scores)
        return scores

    def _train(self, checkpoint: Path, team: Team) -> TrainedStream:
        from slrkit.training.loop import Trainer

        stream, glosses = self.part.component, self.dataset.glosses
        train, val = (Examples(stream, clips, self.store, glosses) for clips in self._splits())
        if len(train) < 2:
            causes = "".join(f" {clip}: {why}." for clip, why in list(train.failures.items())[:1])
            raise InputError(f"{self.name}: fewer than two training clips can be used.{causes}")
        device = team.device(self.device)
        trained = Trainer(
            self.name,
            stream,
            train,
            val,
            len(glosses),
            self.seed,
            device,
            checkpoint,
            self.start,
            team,
        ).fit()
        if history := trained.training.history:
            logger.info(
                "%s: %s in %s, training loss %.2f to %.2f, kept epoch %d.",
                *(self.name, count(len(history), "epoch")),
                progress.duration(trained.training.seconds),
                *(history[0].train_loss, history[-1].train_loss, trained.training.kept_epoch),
            )
        return trained

    def _splits(self) -> tuple[list[Clip], list[Clip]]:
        known = set(self.dataset.glosses)
        train, val = (
            [clip for clip in self.store.usable(self.dataset.split(split)) if clip.gloss in known]
            for split in ("train", "val")
        )
        return train, val

    def _features_key(self, clip: Clip) -> str:
        keys = self.store.keys[clip.id]
        return "".join(keys[name] for name in self.part.component.inputs())
