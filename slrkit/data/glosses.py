"""A data set's gloss list. Test labels have no say in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from slrkit.clips import Clip, Dataset, Problem
from slrkit.data.names import natural_order
from slrkit.wording import count, some


def gloss_list(clips: Sequence[Clip]) -> tuple[str, ...]:
    """Order the glosses of the clips outside the test split, or of a set that is all test."""
    glosses = {clip.gloss for clip in _deciding(clips)}
    return tuple(sorted(glosses, key=natural_order))


def merge_cases(dataset: Dataset) -> Dataset:
    """Give glosses that differ only in letter case their commonest spelling."""
    votes = Counter(clip.gloss for clip in _deciding(dataset.clips))
    spellings = defaultdict(list)
    for gloss in sorted({clip.gloss for clip in dataset.clips + dataset.missing}, reverse=True):
        spellings[gloss.lower()].append(gloss)
    chosen = {key: max(group, key=votes.__getitem__) for key, group in spellings.items()}
    changed = defaultdict(list)
    for clip in dataset.clips:
        if clip.gloss != chosen[clip.gloss.lower()]:
            changed[clip.gloss].append(clip.id)

    def respelt(clips: Iterable[Clip]) -> tuple[Clip, ...]:
        pairs = ((clip, chosen[clip.gloss.lower()]) for clip in clips)
        return tuple(c if c.gloss == gloss else replace(c, gloss=gloss) for c, gloss in pairs)

    problems = tuple(
        Problem(
            "gloss_case",
            tuple(ids),
            f"The gloss {gloss!r} is read as {chosen[gloss.lower()]!r}. "
            "If they are different signs, set data.match_case=true.",
        )
        for gloss, ids in changed.items()
    )
    return replace(
        dataset,
        clips=respelt(dataset.clips),
        missing=respelt(dataset.missing),
        problems=dataset.problems + problems,
    )


def untrained(clips: Sequence[Clip]) -> list[Problem]:
    """Report the validation and test clips whose gloss no training clip has."""
    trained = {clip.gloss for clip in clips if clip.split == "train"}
    strays = [clip for clip in clips if clip.gloss not in trained]
    if not trained or not strays:
        return []
    glosses = [repr(gloss) for gloss in sorted({c.gloss for c in strays}, key=natural_order)]
    message = (
        f"No training clip has the gloss of {count(len(strays), 'held-out clip')}: "
        f"{some(glosses)}. They stay in their split and count as wrong."
    )
    return [Problem("unknown_gloss", tuple(clip.id for clip in strays), message)]


def _deciding(clips: Sequence[Clip]) -> Sequence[Clip]:
    return [clip for clip in clips if clip.split != "test"] or clips
