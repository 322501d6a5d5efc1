"""A recipe whose parts are built and fit together."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from slrkit.data.options import DataOptions
from slrkit.errors import RecipeError, did_you_mean
from slrkit.interfaces.extractor import Extractor
from slrkit.interfaces.fusion import Fusion
from slrkit.interfaces.stream import Stream
from slrkit.options import Options, validated
from slrkit.recipes.files import find_recipe, read_document
from slrkit.recipes.parts import Part, build_part, input_faults, needed_in_order, plain_name
from slrkit.recipes.settings import Document, Settings, apply_preset, apply_settings
from slrkit.video import VideoOptions

RECIPE_FORMAT = 1
AS_WRITTEN = "paper"
QUICK = "quick"
WITHOUT_VIDEO = "keypoints"

_BLOCKS: dict[str, type[Options]] = {
    "streams.*": Stream,
    "data": DataOptions,
    "video": VideoOptions,
}

_Name = Annotated[str, AfterValidator(plain_name)]


class Header(Options):
    """The keys of a recipe that belong to no plug-in."""

    format: Literal[1] = 1
    name: str
    description: str = ""
    preset: str = AS_WRITTEN
    """The preset that has been applied."""
    seed: int = Field(0, ge=0, lt=2**32)
    train_on: Literal["train", "train+val"] = "train"
    unsure_below: float = Field(0.5, ge=0, le=1)
    """The model flags an answer as unsure if its best calibrated score is below this."""
    data: DataOptions = DataOptions()
    video: VideoOptions = VideoOptions()
    published: dict[str, float] = {}
    """The paper's top-1 test accuracy, as a fraction, by data set."""


class _Schema(Header):
    features: dict[_Name, Document] = Field(max_length=64)
    streams: dict[_Name, Document] = Field(min_length=1, max_length=64)
    fusion: Document = {"use": "mean"}
    presets: dict[str, Document] = {}


@dataclass(frozen=True)
class Recipe:
    """What to extract, train and fuse.

    Attributes:
        features: Those that the streams need, each after its inputs.
        presets: The names of those that its file offers.
    """

    header: Header
    features: Mapping[str, Part[Extractor]]
    streams: Mapping[str, Part[Stream]]
    fusion: Part[Fusion]
    presets: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def from_document(cls, document: Document) -> "Recipe":
        """Build every part, or raise RecipeError with all of the faults."""
        _check_format(document)
        schema = validated(_Schema, document, "")
        faults: list[str] = []

        def build(kind: Any, entries: Iterable[tuple[str, Document]], prefix: str) -> dict:
            parts = {}
            for name, entry in entries:
                try:
                    parts[name] = build_part(kind, entry, prefix + name)
                except RecipeError as error:
                    faults.append(str(error))
            return parts

        features = build("extractor", schema.features.items(), "features.")
        streams = build("stream", schema.streams.items(), "streams.")
        fusions = build("fusion", [("fusion", schema.fusion)], "")
        if not faults:
            faults += input_faults("features", features, features)
            faults += input_faults("streams", streams, features)
            faults += [f"fusion: {f}" for f in fusions["fusion"].component.faults(list(streams))]
        if faults:
            raise RecipeError("\n".join(faults))
        read = [name for part in streams.values() for name in part.component.inputs()]
        header = Header(**{key: getattr(schema, key) for key in Header.model_fields})
        needed = needed_in_order(features, read)
        return cls(header, needed, streams, fusions["fusion"], tuple(schema.presets))

    def to_document(self) -> Document:
        """Spell the recipe out, defaults included."""
        return self.header.model_dump(mode="json") | {
            "features": {name: part.to_document() for name, part in self.features.items()},
            "streams": {name: part.to_document() for name, part in self.streams.items()},
            "fusion": self.fusion.to_document(),
        }

    def parts(self) -> list[Part]:
        return [*self.features.values(), *self.streams.values(), self.fusion]


def load_recipe(
    recipe: str | Path,
    *,
    preset: str | None = None,
    settings: Settings = (),
    seed: int | None = None,
    prefer_quick: bool = False,
) -> Recipe:
    """Read a recipe file or installed recipe, then apply the preset, the settings and the seed.

    With `prefer_quick` and no preset, the recipe's quick preset applies if it has one.
    """
    path = find_recipe(recipe)
    try:
        document = {"name": path.stem} | read_document(path)
        _check_format(document)
        presets = validated(_Schema, document, "").presets
        preset = preset or (QUICK if prefer_quick and QUICK in presets else None)
        if preset in presets:
            apply_preset(document, presets[preset] | {"preset": preset}, preset)
        elif preset and preset != document.get("preset", AS_WRITTEN):
            names = [document.get("preset", AS_WRITTEN), *presets]
            raise RecipeError(
                f"it has no preset {preset!r}.{did_you_mean(preset, names)} "
                f"It has: {', '.join(names)}."
            )
        apply_settings(document, settings)
        _check_places(document)
        return Recipe.from_document(document if seed is None else document | {"seed": seed})
    except RecipeError as error:
        lines = str(error).splitlines()
        listing = f" {lines[0]}" if len(lines) == 1 else "".join(f"\n  {line}" for line in lines)
        raise RecipeError(f"{recipe}:{listing}") from error


def data_options(settings: Settings, inherited: Document | None = None) -> DataOptions:
    """Apply `data.KEY=VALUE` settings to a `data:` block, for work that has no recipe."""
    document = {"data": deepcopy(inherited or {})}
    apply_settings(document, settings)
    for key in document.keys() - {"data"}:
        advice = f" Did you mean 'data.{key}'?" if key in DataOptions.model_fields else ""
        raise RecipeError(
            f"only data settings apply here, such as data.glosses=10; got {key!r}.{advice}"
        )
    return validated(DataOptions, document["data"], "data")


def _check_places(document: Document) -> None:
    """Point a setting that lacks its block, such as `epochs=5`, to that block."""
    for key in sorted(document.keys() - _Schema.model_fields.keys()):
        for block, options in _BLOCKS.items():
            if key in options.model_fields:
                raise RecipeError(f"unknown key {key!r}. Did you mean '{block}.{key}'?")


def _check_format(document: Document) -> None:
    version = document.get("format")
    if isinstance(version, int) and version > RECIPE_FORMAT:
        raise RecipeError(
            f"it has format {version} and this slrkit reads up to {RECIPE_FORMAT}. Upgrade slrkit."
        )
