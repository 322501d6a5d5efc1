"""What a run takes over from the saved model that it trains on from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from slrkit.clips import Dataset
from slrkit.data.summary import clip_mark
from slrkit.errors import InputError
from slrkit.interfaces.stream import Stream
from slrkit.model_folder import read_manifest, read_weights
from slrkit.model_json import find_model
from slrkit.recipes.parts import Part
from slrkit.training.trained import seeded
from slrkit.training.warm_start import WarmStart
from slrkit.wording import count


@dataclass(frozen=True)
class StartingModel:
    """The default is no model.

    Attributes:
        seen_clips: The `clip_mark` of each clip that it was trained or validated on.
    """

    streams: Mapping[str, WarmStart] = field(default_factory=dict)
    seen_clips: frozenset[str] = frozenset()

    def without_seen_tests(self, dataset: Dataset) -> Dataset:
        """Leave out the test clips that it has seen, and note the validation clips."""
        held_out = [c for c in dataset.clips if c.split != "train"] if self.seen_clips else []
        seen = [clip for clip in held_out if clip_mark(clip) in self.seen_clips]
        tests = {clip.id for clip in seen if clip.split == "test"}
        notes = [
            f"The starting model has seen {count(number, kind)}: {outcome}."
            for number, kind, outcome in [
                (len(tests), "test clip", "left out"),
                (len(seen) - len(tests), "validation clip", "its scores may be too high"),
            ]
            if number
        ]
        clips = tuple(clip for clip in dataset.clips if clip.id not in tests)
        return replace(dataset, clips=clips, notes=(*dataset.notes, *notes))


def starting_model(model: Path, streams: Mapping[str, Part[Stream]]) -> StartingModel:
    """Match streams by name, or raise InputError if the model lacks one or it doesn't fit."""
    folder = find_model(model)
    manifest, origin = read_manifest(folder), model.resolve().name
    starts = {}
    for name, part in streams.items():
        if manifest.recipe["streams"].get(name, {}).get("use") != part.use:
            raise InputError(
                f"{model} has no {part.use} stream named {name!r} to train on from. Use its own "
                "recipe: recipe.yaml in its run folder."
            )
        starts[name] = WarmStart(origin, read_weights(folder, name), manifest.glosses)
        view, glosses = manifest.views[name], manifest.glosses
        with seeded(0):
            network = part.component.build(len(glosses), view.example())
        starts[name].load(network, part.component, view, glosses)
    return StartingModel(starts, frozenset(manifest.seen_clips.split()))
