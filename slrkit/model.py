"""A trained recogniser: `slrkit.load(folder).predict(video)`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from slrkit import progress
from slrkit.clips import Clip
from slrkit.devices import pick_device
from slrkit.errors import ClipError, InputError, RecipeError
from slrkit.evaluation.calibration import tempered
from slrkit.evaluation.metrics import ranking
from slrkit.extraction.plan import Plan
from slrkit.extraction.workers import Workers
from slrkit.features.base import Feature
from slrkit.model_folder import find_model, read_manifest, read_weights
from slrkit.recipes.recipe import Recipe
from slrkit.training.scoring import score_views
from slrkit.training.trained import restore_network

PathLike = str | os.PathLike[str]


class Guess(NamedTuple):
    gloss: str
    score: float


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one video.

    Attributes:
        predictions: The likeliest glosses, best first, with their fused probabilities.
        error: Why there are none.
        caveat: Says that the model was trained on synthetic data or with a reduced preset.
    """

    video: str
    predictions: tuple[Guess, ...] = ()
    error: str | None = None
    caveat: str = ""

    @property
    def gloss(self) -> str | None:
        """The best gloss."""
        return self.predictions[0].gloss if self.predictions else None

    def to_json(self) -> dict[str, Any]:
        """Return the entry that `slrkit predict --json` prints."""
        guesses = [guess._asdict() for guess in self.predictions]
        answer = {"error": self.error} if self.error else {"predictions": guesses}
        return {"video": self.video} | answer | ({"caveat": self.caveat} if self.caveat else {})


class Model:
    """A model folder, loaded. It needs neither the training data nor the cache.

    Attributes:
        glosses: In class order.
        networks: Each stream's torch module, by name.
    """

    def __init__(self, path: PathLike, *, device: str = "auto") -> None:
        folder = find_model(Path(path).expanduser())
        manifest = read_manifest(folder)
        self.glosses, self.caveat = manifest.glosses, manifest.caveat
        self._temperature = manifest.temperature
        try:
            self.recipe = Recipe.from_document(manifest.recipe)
        except RecipeError as error:
            raise RecipeError(f"{folder}: the model's recipe can't be used: {error}") from error
        self._plan = Plan(self.recipe.features, self.recipe.header.video, pick_device(device))
        self._plan.setup()
        self.networks: dict[str, nn.Module] = {}
        for name, part in self.recipe.streams.items():
            weights = read_weights(folder, name)
            try:
                view = manifest.views[name]
                network = restore_network(part.component, len(self.glosses), view, weights)
            except (KeyError, RuntimeError) as error:
                raise InputError(
                    f"{folder}: the weights of {name!r} don't fit the {part.use!r} stream that "
                    "model.json describes. The folder was edited, or the plug-in has changed."
                ) from error
            self.networks[name] = network.to(self._plan.device)
        self._read = {name for p in self.recipe.streams.values() for name in p.component.inputs()}

    def predict(self, video: PathLike, *, top: int = 5, mirrored: bool = False) -> Prediction:
        """Name the sign in a video or keypoint file, or raise ClipError saying why not.

        Set `mirrored` for a mirror image, as some front cameras save.
        """
        [prediction] = self.predict_many([video], top=top, mirrored=mirrored)
        if prediction.error:
            raise ClipError(f"{video}: {prediction.error}")
        return prediction

    def predict_many(
        self,
        videos: Iterable[PathLike],
        *,
        top: int = 5,
        mirrored: bool = False,
        workers: int | None = None,
    ) -> list[Prediction]:
        """Answer for each video, in order. One that can't be used gets an `error`."""
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}.")
        clips = [Clip.at(Path(video), id=os.fspath(video), mirrored=mirrored) for video in videos]
        compute = partial(self._plan.compute, wanted=self._read)
        answers: dict[int, Prediction] = {}
        with progress.task("Predicting", len(clips)) as advance:
            for place, features in Workers(workers).map_clips(compute, clips):
                answers[place] = self._answer(clips[place].id, features, top)
                advance()
        return [answers[place] for place in range(len(clips))]

    def probabilities(self, features: Mapping[str, Feature]) -> np.ndarray:
        """Return the (K,) fused and calibrated probabilities of one clip's features."""
        probs = {}
        for name, part in self.recipe.streams.items():
            stream = part.component
            prepared = stream.prepare({read: features[read] for read in stream.inputs()})
            probs[name] = score_views(self.networks[name], [stream.test_view(prepared)])
        return tempered(self.recipe.fusion.component.fuse(probs)[0], self._temperature)

    def _answer(
        self, video: str, features: Mapping[str, Feature] | ClipError, top: int
    ) -> Prediction:
        try:
            if isinstance(features, ClipError):
                raise features
            probs = self.probabilities(features)
        except ClipError as error:
            return Prediction(video, error=str(error), caveat=self.caveat)
        guesses = tuple(Guess(self.glosses[k], float(probs[k])) for k in ranking(probs)[:top])
        return Prediction(video, guesses, caveat=self.caveat)


def load(model: PathLike, *, device: str = "auto") -> Model:
    """Open a run folder, or its `model/`."""
    return Model(model, device=device)
