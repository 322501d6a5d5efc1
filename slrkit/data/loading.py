"""From a path to a data set that is ready to train on."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import cast

from slrkit.clips import Clip, Dataset, Problem
from slrkit.data import glosses
from slrkit.data.names import composed, tidy
from slrkit.data.official import first_glosses
from slrkit.data.options import DataOptions
from slrkit.data.screening import Screened, copies_problem, screen
from slrkit.data.splits import assign_splits
from slrkit.data.summary import coverage_note, signer_overlap
from slrkit.errors import InputError, RecipeError, SlrkitError
from slrkit.hooks import Offer
from slrkit.interfaces.reader import Reader
from slrkit.options import validated
from slrkit.registry import installed
from slrkit.wording import count, some

logger = logging.getLogger(__name__)


def load_dataset(path: Path, options: DataOptions) -> Dataset:
    """Read a data set, make the quick checks and give every clip a split.

    Clips come in order of id. Those that can't be used are named in `problems` and counted among
    the `missing`. Without an official gloss list, a test clip's gloss may be absent from
    `glosses`. A split can be empty, and so can the whole set if no listed file is there.
    """
    return load_screened(path, options)[0]


def load_screened(
    path: Path, options: DataOptions, *, workers: int | None = None
) -> tuple[Dataset, Screened]:
    """Load a data set, and return what the quick checks learnt with it."""
    path = Path(path).expanduser().absolute()
    dataset = _tidied(_reader(path, options).read(path), path, options)
    official = bool(dataset.glosses)
    if not official:
        dataset = dataset if options.match_case else glosses.merge_cases(dataset)
        dataset = replace(dataset, glosses=glosses.gloss_list(dataset.clips or dataset.missing))
    notes = list(dataset.notes)
    if options.glosses and options.glosses < len(dataset.glosses):
        notes.append(
            f"Only the first {options.glosses} of {len(dataset.glosses)} glosses are used."
        )
        dataset = first_glosses(dataset, options.glosses)
    if options.split != "auto":
        notes.append(f"data.split={options.split} replaces any splits that the data set has.")

    screened = screen(dataset.clips, workers=workers)
    clips, split_notes = assign_splits(screened.usable, screened.identical, options)
    by_id = {clip.id: clip for clip in clips}
    problems = [*dataset.problems, *_absent(dataset.missing), *screened.problems]
    for ids in screened.identical:
        problems.append(copies_problem("duplicate", "are identical", [by_id[id] for id in ids]))
    dataset = replace(
        dataset,
        clips=tuple(clips),
        glosses=dataset.glosses if official or not clips else glosses.gloss_list(clips),
        missing=dataset.missing + tuple(screened.dropped),
    )
    problems += glosses.untrained(clips) + signer_overlap(dataset)
    notes += [coverage_note(dataset)] if dataset.missing else []
    return replace(dataset, problems=tuple(problems), notes=(*notes, *split_notes)), screened


def _reader(path: Path, options: DataOptions) -> Reader:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    registry = installed()
    offers = registry.ranked("reader")
    names = [offer.name for offer in offers]
    recognising = (o.name for o in offers if registry.works(o) and _recognises(o, path))
    if not (name := options.reader or next(recognising, None)):
        raise InputError(
            f"{path}: not a data set that any reader recognises ({', '.join(names)}). Give a "
            "folder with one folder of clips for each gloss, a CSV file with the columns video "
            "and gloss, or the folder of a published data set."
        )
    component = registry.component("reader", name)
    try:
        return validated(component, options.options, "data.options")
    except RecipeError as error:
        raise RecipeError(f"{error} The data set is read by the {name} reader.") from error


def _recognises(offer: Offer, path: Path) -> bool:
    try:
        return cast(type[Reader], offer.load()).recognises(path)
    except (SlrkitError, OSError):
        raise
    except Exception as error:
        # Every reader is asked about every data set, so a bug in one must not block them all.
        logger.warning("Skipped: the reader %r of %s: %r", offer.name, offer.provider, error)
        return False


def _tidied(dataset: Dataset, path: Path, options: DataOptions) -> Dataset:
    """Give clips unique ids, one spelling of each label and the options' settings."""
    if not dataset.clips and not dataset.missing:
        raise InputError(f"{path}: the data set lists no clips.")
    uses: Counter[str] = Counter()

    def tidied(clips: Iterable[Clip]) -> tuple[Clip, ...]:
        result = []
        for clip in clips:
            id = name = composed(clip.id)
            while uses[id]:
                uses[name] += 1
                id = f"{name}#{uses[name]}"
            uses[id] += 1
            result.append(
                replace(
                    clip,
                    id=id,
                    gloss=tidy(clip.gloss),
                    signer=tidy(clip.signer or "").lower() or None,
                    split=clip.split if options.split == "auto" else None,
                    mirrored=clip.mirrored or options.mirrored,
                )
            )
        return tuple(sorted(result, key=lambda clip: clip.id))

    dataset = replace(
        dataset,
        name=composed(dataset.name),
        clips=tidied(dataset.clips),
        missing=tidied(dataset.missing),
        glosses=tuple(map(tidy, dataset.glosses)),
    )
    if twice := [repr(gloss) for gloss, n in Counter(dataset.glosses).items() if n > 1]:
        raise InputError(f"{path}: the gloss list has {some(twice)} more than once.")
    unlisted = {c.gloss for c in dataset.clips if c.split != "test"}.difference(dataset.glosses)
    if dataset.glosses and unlisted:
        raise InputError(f"{path}: the gloss list lacks {some(sorted(map(repr, unlisted)))}.")
    return dataset


def _absent(missing: tuple[Clip, ...]) -> list[Problem]:
    ids = tuple(clip.id for clip in missing)
    message = f"No file was found for {count(len(ids), 'listed clip')}: {some(ids)}."
    return [Problem("missing", ids, message)] if ids else []
