"""The data set as a run uses it."""

import logging
from dataclasses import replace
from pathlib import Path

from slrkit import demo
from slrkit.clips import Dataset, Split
from slrkit.data.loading import load_dataset
from slrkit.errors import InputError, RecipeError
from slrkit.interfaces.extractor import KeypointExtractor
from slrkit.progress import warn_of
from slrkit.recipes.recipe import WITHOUT_VIDEO, Recipe
from slrkit.runs.results import data_metrics
from slrkit.runs.starting_model import StartingModel
from slrkit.runs.summary import data_line

logger = logging.getLogger(__name__)

SCORED_SPLITS: tuple[Split, ...] = ("test", "val")


def training_data(path: Path, recipe: Recipe, start: StartingModel) -> Dataset:
    """Read and describe a data set, or raise InputError if the recipe can't be run on it."""
    dataset = load_dataset(path, recipe.header.data)
    if demo.is_demo(path):
        dataset = replace(dataset, name="Synthetic demo", synthetic=True)
    if recipe.header.train_on == "train+val":
        clips = tuple(replace(c, split="train") if c.split == "val" else c for c in dataset.clips)
        note = "The validation clips were trained on, and each stream's last epoch is kept."
        dataset = replace(dataset, clips=clips, notes=(*dataset.notes, note))
    dataset = start.without_seen_tests(dataset)
    if not dataset.split("val"):
        if faults := recipe.fusion.component.faults(list(recipe.streams), has_validation=False):
            raise RecipeError("\n".join(f"fusion: {fault}" for fault in faults))
        note = "With no validation clips, the scores are not calibrated."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    logger.info("Data: %s", data_line(data_metrics(dataset)))
    warn_of([problem.message for problem in dataset.problems], "`slrkit check` lists all")
    trained = {clip.gloss for clip in dataset.split("train")}
    if len(trained) < 2:
        absent = f" {len(dataset.missing):,} listed clips have no file." if dataset.missing else ""
        raise InputError(
            f"{path}: training needs clips of at least two glosses, and there are usable "
            f"training clips of {len(trained)}.{absent}"
        )
    if not any(dataset.split(split) for split in SCORED_SPLITS):
        raise InputError(f"{path}: there are no validation or test clips to evaluate on.")
    if not any(clip.video for clip in dataset.clips):
        _refuse_trackers(path, recipe, dataset)
    return dataset


def _refuse_trackers(path: Path, recipe: Recipe, dataset: Dataset) -> None:
    for name, part in recipe.features.items():
        tracker = part.component
        if not (isinstance(tracker, KeypointExtractor) and tracker.tracks):
            continue
        if not any(map(tracker.covers, dataset.clips)):
            advice = f"Read the files instead, with --set 'features.{name}={{use: auto}}'."
            if WITHOUT_VIDEO in recipe.presets and recipe.header.preset != WITHOUT_VIDEO:
                advice = f"Add --preset {WITHOUT_VIDEO}, which leaves out the streams that need it."
            raise InputError(
                f"{path} has keypoint files and no video, but features.{name} tracks the signer "
                f"in video. {advice}"
            )
