"""Adds glosses to a model from a few examples each, with no training."""

import logging
from itertools import compress
from pathlib import Path

import torch

from slrkit import demo
from slrkit.data.loading import load_dataset
from slrkit.data.paths import PathLike
from slrkit.data.summary import clip_mark
from slrkit.errors import InputError
from slrkit.model import Model
from slrkit.model_folder import read_manifest, write_model
from slrkit.model_json import find_model
from slrkit.networks.cosine import CosineClassifier
from slrkit.progress import warn_of
from slrkit.recipes.recipe import data_options
from slrkit.recipes.settings import Settings
from slrkit.training.embeddings import cosine_layers
from slrkit.training.trained import arrays_of
from slrkit.vocabulary.embedding import embed
from slrkit.wording import count, some

logger = logging.getLogger(__name__)

_COPIES = 16


def add_glosses(
    model: PathLike,
    data: PathLike,
    *,
    out: PathLike,
    settings: Settings = (),
    device: str = "auto",
    workers: int | None = None,
) -> tuple[str, ...]:
    """Write a copy of the model that also knows the data set's other glosses, and return those.

    All clips of a new gloss are its examples, whatever their split.

    Args:
        out: A folder that is empty or doesn't exist.
        settings: How to read the data set, such as "data.mirrored=true".
    """
    source, target = find_model(Path(model).expanduser()), Path(out).expanduser()
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target} is not empty. Choose a new folder for the grown model.")
    loaded = Model(source, device=device)
    layers = {name: cosine_layers(network) for name, network in loaded.networks.items()}
    if fixed := [name for name, found in layers.items() if not found]:
        raise InputError(
            f"{model}: its streams {some(fixed)} learn new glosses only by training. Use a `lite` "
            "model, or train on from this one with `slrkit run RECIPE --data PATH --from MODEL`."
        )
    dataset = load_dataset(Path(data), data_options(settings))
    lost = {clip.id for clip in dataset.missing}
    warn_of([problem.message for problem in dataset.problems if lost.intersection(problem.clips)])
    trained = next(iter(layers.values()))[0].means.any(1)
    known = {gloss.casefold() for gloss in compress(loaded.glosses, trained)}
    clips = [clip for clip in dataset.clips if clip.gloss.casefold() not in known]
    if len(clips) < len(dataset.clips):
        skipped = count(len(dataset.clips) - len(clips), "clip")
        logger.info("Passing over %s of glosses that the model knows.", skipped)
    examples = embed(loaded, layers, clips, workers, copies=_COPIES)
    warn_of([f"{clip} is left out: {cause}." for clip, cause in examples.failures.items()])
    if not (added := tuple(dict.fromkeys(clip.gloss for clip in examples.clips))):
        raise InputError(f"{data}: it has no usable clip of a gloss that the model lacks.")

    listed = {gloss.casefold(): label for label, gloss in enumerate(loaded.glosses)}
    glosses = (*loaded.glosses, *(gloss for gloss in added if gloss.casefold() not in listed))
    places = {gloss: label for label, gloss in enumerate(glosses)}
    labels = [listed.get(c.gloss.casefold(), places.get(c.gloss)) for c in examples.clips]
    for layer, vectors in examples.vectors.items():
        assert isinstance(layer, CosineClassifier)
        layer.grow(torch.from_numpy(vectors), torch.tensor(labels))
    weights = {name: arrays_of(network.state_dict()) for name, network in loaded.networks.items()}
    manifest = read_manifest(source)
    caveat = manifest.caveat or ("Has synthetic demo glosses." if demo.is_demo(Path(data)) else "")
    seen = " ".join(sorted(loaded.seen_clips.union(map(clip_mark, examples.clips))))
    grown = manifest.model_copy(update={"glosses": glosses, "caveat": caveat, "seen_clips": seen})
    write_model(target, grown, weights)
    return added
