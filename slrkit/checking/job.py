"""The full check of a data set: what it holds, and what is wrong with it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from slrkit.checking.near_copies import near_copies
from slrkit.checking.shortages import shortages
from slrkit.clips import SPLITS, Dataset, Problem
from slrkit.data.loading import load_screened
from slrkit.data.summary import coverage, fingerprint
from slrkit.recipes.recipe import data_options
from slrkit.recipes.settings import Settings


@dataclass(frozen=True)
class Report:
    """A data set as a run would use it, with every problem that was found."""

    dataset: Dataset

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.dataset.problems

    def to_json(self) -> dict[str, Any]:
        """Return what `slrkit check --json` prints. `clips` counts those that can be used."""
        dataset, counts = self.dataset, coverage(self.dataset)
        return {
            "name": dataset.name,
            "clips": len(dataset.clips),
            "classes": len(dataset.glosses),
            "signers": len({clip.signer for clip in dataset.clips if clip.signer}),
            "splits": {split: counts.get(split, (0, 0))[0] for split in SPLITS},
            "listed": len(dataset.clips) + len(dataset.missing),
            "listed_splits": {split: counts.get(split, (0, 0))[1] for split in SPLITS},
            "fingerprint": fingerprint(dataset),
            "notes": list(dataset.notes),
            "problems": [asdict(p) | {"clips": list(p.clips)} for p in self.problems],
        }


def check(
    path: str | Path,
    *,
    settings: Settings = (),
    keypoints: bool = False,
    workers: int | None = None,
) -> Report:
    """Check a data set, or raise InputError if it can't be read at all.

    Args:
        settings: Such as "data.split=signer", as a run takes them.
        keypoints: Also look for clips with no signer, a second person or few hands. That extracts
            the keypoints which the cache lacks.
    """
    dataset, screened = load_screened(Path(path), data_options(settings), workers=workers)
    problems = [*dataset.problems, *near_copies(dataset.clips, screened, workers=workers)]
    if keypoints:
        from slrkit.checking.framing import framing_problems
        from slrkit.extraction.survey import keypoints_of

        problems += framing_problems(keypoints_of(dataset.clips, workers))
    notes = (*dataset.notes, *shortages(dataset))
    return Report(replace(dataset, problems=tuple(problems), notes=notes))
