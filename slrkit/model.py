"""A trained recogniser: `slrkit.load(folder).predict(video)`."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from torch import nn

from slrkit import progress
from slrkit.clips import Clip
from slrkit.data.paths import PathLike, clips_at
from slrkit.devices import pick_device, torch_threads
from slrkit.errors import ClipError, InputError
from slrkit.evaluation.calibration import tempered
from slrkit.evaluation.metrics import ranking
from slrkit.features.base import Feature
from slrkit.features.keypoints import Keypoints
from slrkit.inference.answers import Guess, Prediction
from slrkit.inference.inputs import Features, Inputs
from slrkit.model_folder import read_manifest, read_network, read_recipe
from slrkit.model_json import find_model
from slrkit.training.scoring import score_views

Given = PathLike | Keypoints | Iterable[np.ndarray]
Made = Iterable[tuple[int, Features | ClipError]]
ByStream = dict[str, np.ndarray]

# Scoring changes torch's global settings.
_SCORING = threading.Lock()
# On so little work, threads gain nothing and wait at every layer for cores that trackers hold.
_SMALL_VIEW_BYTES = 1 << 20
_BATCH_CLIPS, _BATCH_BYTES = 64, 16 << 20


class Model:
    """A model folder, loaded. It needs neither the training data nor the cache.

    Several threads may use one model.

    Attributes:
        glosses: In class order.
        unsure_below: An answer whose best score is below this is flagged. You may change it.
        inputs: Makes the features that the streams read.
        networks: Each stream's torch module, by name.
    """

    def __init__(self, path: PathLike, *, device: str = "auto") -> None:
        folder = find_model(Path(path).expanduser())
        manifest = read_manifest(folder)
        self.glosses, self.caveat = manifest.glosses, manifest.caveat
        self.data_fingerprint = manifest.data_fingerprint
        self.seen_clips = frozenset(manifest.seen_clips.split())
        self._temperature = manifest.temperature
        self.recipe = read_recipe(folder, manifest)
        self.unsure_below = self.recipe.header.unsure_below
        device = pick_device(device)
        self.inputs = Inputs.of_model(folder, device)
        self.networks = {
            name: read_network(folder, manifest, name, part.component).to(device)
            for name, part in self.recipe.streams.items()
        }

    def predict(
        self, video: Given, *, top: int = 5, mirrored: bool = False, fps: float | None = None
    ) -> Prediction:
        """Name the sign in one clip, or raise ClipError saying why not.

        Args:
            video: A video file, a keypoint file, `Keypoints`, or (H, W, 3) uint8 RGB frames.
            mirrored: It is a mirror image, as some front cameras save.
            fps: The rate at which frames in memory were recorded.
        """
        check_top(top)
        name = os.fspath(video) if isinstance(video, str | os.PathLike) else "frames"
        try:
            return self.answer(self.features(video, mirrored=mirrored, fps=fps), name, top=top)
        except ClipError as error:
            raise ClipError(f"{name}: {error}") from error

    def predict_many(
        self,
        videos: Iterable[PathLike],
        *,
        top: int = 5,
        mirrored: bool = False,
        workers: int | None = None,
    ) -> list[Prediction]:
        """Answer for each file, and each clip below a folder, in order.

        One that can't be used gets an `error`.
        """
        clips = clips_at(videos, mirrored=mirrored)
        return self.answer_all(clips, self.inputs.of_clips(clips, workers), top=top)

    def features(
        self, video: Given, *, mirrored: bool = False, fps: float | None = None
    ) -> Features:
        """Extract the features of anything that `predict` takes, or raise ClipError."""
        if isinstance(video, str | os.PathLike):
            return self.inputs.of_clip(Clip.at(Path(video), id=str(video), mirrored=mirrored))
        if isinstance(video, Keypoints):
            return self.inputs.of_keypoints(video, mirrored=mirrored)
        if fps is None:
            raise InputError("frames in memory need their rate: predict(frames, fps=30).")
        return self.inputs.of_frames(video, fps, mirrored=mirrored)

    def probabilities(self, features: Mapping[str, Feature]) -> np.ndarray:
        """Return the (K,) fused and calibrated probabilities of one clip's features."""
        return self.fuse(self._scores([self._views(features)])[0])[0]

    def fuse(self, probs: Mapping[str, np.ndarray]) -> np.ndarray:
        """Turn the streams' (B, K) probabilities into (B, K) calibrated ones."""
        return tempered(self.recipe.fusion.component.fuse(probs), self._temperature)

    def score_all(self, made: Made, count: int) -> Iterator[tuple[int, ByStream | ClipError]]:
        """Yield each of `count` clips' place and its streams' (1, K) probabilities, in any order.

        Clips are scored in batches, and one that can't be used gets the reason instead.
        """
        waiting: dict[int, ByStream] = {}
        with progress.task("Predicting", count) as advance:
            for place, features in made:
                try:
                    if isinstance(features, ClipError):
                        raise features
                    waiting[place] = self._views(features)
                except ClipError as error:
                    yield place, error
                held_bytes = sum(v.nbytes for views in waiting.values() for v in views.values())
                if len(waiting) == _BATCH_CLIPS or held_bytes > _BATCH_BYTES:
                    yield from zip(waiting, self._scores([*waiting.values()]), strict=True)
                    waiting = {}
                advance()
            if waiting:
                yield from zip(waiting, self._scores([*waiting.values()]), strict=True)

    def answer(self, features: Mapping[str, Feature], video: str, *, top: int) -> Prediction:
        """Rank the glosses for one clip's features, or raise ClipError."""
        return self._ranked(self.probabilities(features), video, top)

    def answer_all(self, clips: Sequence[Clip], made: Made, *, top: int) -> list[Prediction]:
        """Answer for what `Inputs.of_clips` yields, in the order of the clips."""
        check_top(top)
        answers = {
            place: Prediction(clips[place].id, error=str(probs), caveat=self.caveat)
            if isinstance(probs, ClipError)
            else self._ranked(self.fuse(probs)[0], clips[place].id, top)
            for place, probs in self.score_all(made, len(clips))
        }
        return [answers[place] for place in range(len(clips))]

    def _views(self, features: Mapping[str, Feature]) -> ByStream:
        views = {}
        for name, part in self.recipe.streams.items():
            stream = part.component
            prepared = stream.prepare({read: features[read] for read in stream.inputs()})
            views[name] = stream.test_view(prepared)
        return views

    def _scores(self, clips: Sequence[ByStream]) -> list[ByStream]:
        """Turn each clip's views into (1, K) probabilities."""
        probs = {n: _score(net, [views[n] for views in clips]) for n, net in self.networks.items()}
        return [{name: rows[[row]] for name, rows in probs.items()} for row in range(len(clips))]

    def _ranked(self, probs: np.ndarray, video: str, top: int) -> Prediction:
        guesses = tuple(Guess(self.glosses[k], float(probs[k])) for k in ranking(probs)[:top])
        return Prediction(video, guesses, guesses[0].score < self.unsure_below, caveat=self.caveat)


def _score(network: nn.Module, views: Sequence[np.ndarray]) -> np.ndarray:
    with _SCORING, torch_threads(several=views[0].nbytes >= _SMALL_VIEW_BYTES):
        return score_views(network, views)


def check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}.")


def load(model: PathLike, *, device: str = "auto") -> Model:
    """Open a run folder, or its `model/`."""
    return Model(model, device=device)
