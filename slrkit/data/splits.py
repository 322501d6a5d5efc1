"""Seeded splits: by signer where signers are known, else stratified by gloss."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import xxhash

from slrkit.clips import Clip, Split
from slrkit.data.options import DataOptions
from slrkit.errors import InputError

Group = list[Clip]
"""Clips that must end up in one split."""

_WORDS = {"val": "validation", "test": "test"}


def assign_splits(
    clips: Sequence[Clip], identical: Sequence[Sequence[str]], options: DataOptions
) -> tuple[list[Clip], list[str]]:
    """Give every clip a split, and return notes on how.

    A clip keeps the split that it has, except that validation is taken from training if there is
    none. The others are shared between training and the splits that have no clips.

    Args:
        identical: Groups of ids of identical clips, which are kept together.
    """
    splits: dict[str, Split] = {clip.id: clip.split for clip in clips if clip.split}
    for ids in identical:
        if given := next((splits[id] for id in ids if id in splits), None):
            splits.update({id: given for id in ids if id not in splits})
    present = set(splits.values())
    notes = []

    def hold_out(split: Split, pool: list[Clip], fraction: float) -> None:
        held, how = _held_out(pool, identical, fraction, split, options)
        splits.update({clip.id: split for clip in held})
        if held:
            notes.append(f"The {_WORDS[split]} split {how} (split seed {options.split_seed}).")

    val_fraction = options.val_fraction
    if options.folds:
        fold = _signer_folds(clips, identical, options.folds, options.split_seed)[options.fold - 1]
        splits.update({clip.id: "test" for clip in fold})
        notes.append(
            f"The test split is fold {options.fold} of {options.folds}, by signer "
            f"(split seed {options.split_seed})."
        )
    elif "test" not in present and options.test_fraction:
        hold_out("test", [clip for clip in clips if clip.id not in splits], options.test_fraction)
        if "test" in splits.values():
            val_fraction /= 1 - options.test_fraction
    if "val" not in present:
        hold_out("val", [c for c in clips if splits.get(c.id, "train") == "train"], val_fraction)
    return [replace(clip, split=splits.get(clip.id, "train")) for clip in clips], notes


def _held_out(
    pool: list[Clip],
    identical: Sequence[Sequence[str]],
    fraction: float,
    split: Split,
    options: DataOptions,
) -> tuple[list[Clip], str]:
    if not pool:
        return [], ""
    why = ""
    if options.split != "random":
        held = _by_signer(pool, identical, fraction, options.split_seed)
        if held and (options.split == "signer" or _can_score(held, pool, fraction)):
            return held, "holds out whole signers"
        if options.split == "signer" and split == "test":
            raise InputError(
                "data.split=signer needs clips of at least two known signers. Name them, as in a "
                "table's 'signer' column, or set data.split=random."
            )
        known = any(clip.signer for clip in pool)
        why = ", as no signer can be spared" if known else ", as the signers are unknown"
    held = _by_gloss(pool, identical, fraction, options.split_seed)
    return held, f"is drawn at random within each gloss{why}"


def _by_gloss(
    pool: list[Clip], identical: Sequence[Sequence[str]], fraction: float, seed: int
) -> list[Clip]:
    """Take a share of each gloss: at least one clip, and never its last."""
    by_gloss = defaultdict(list)
    for group in _groups(pool, identical, seed):
        by_gloss[group[0].gloss].append(group)
    left = Counter(clip.gloss for clip in pool)
    held: list[Clip] = []
    for groups in by_gloss.values():
        wanted = max(1, round(len(groups) * fraction))
        for group in groups:
            if wanted and not _orphans(group, left):
                wanted -= 1
                held += group
                left.subtract(clip.gloss for clip in group)
    return held


def _by_signer(
    pool: list[Clip], identical: Sequence[Sequence[str]], fraction: float, seed: int
) -> list[Clip]:
    """Take whole signers, sparing those who alone know a gloss. Unknown signers are never taken."""
    if len({clip.signer for clip in pool if clip.signer}) < 2:
        return []
    left = Counter(clip.gloss for clip in pool)
    target, limit = fraction * len(pool), max(fraction, 0.5) * len(pool)
    held: list[Clip] = []

    def miss(group: Group) -> float:
        return abs(len(held) + len(group) - target)

    def take(group: Group) -> None:
        held.extend(group)
        left.subtract(clip.gloss for clip in group)

    rest = []
    for group in _signer_groups(pool, identical, seed):
        if len(group) <= limit:
            if miss(group) < miss([]) and not _orphans(group, left):
                take(group)
            else:
                rest.append(group)
    for group in sorted(rest, key=lambda group: (_orphans(group, left), miss(group))):
        if len(held) < target / 2 and len(held) + len(group) <= limit:
            take(group)
    return held


def _signer_folds(
    clips: Sequence[Clip], identical: Sequence[Sequence[str]], count: int, seed: int
) -> list[Group]:
    """Deal whole signers out, the busiest first, each to the fold with least of their glosses."""
    groups = _signer_groups(list(clips), identical, seed)
    if len(groups) < count:
        raise InputError(
            f"{count} folds by signer need as many known signers who share no clip, and there are "
            f"{len(groups)}. Name them, as in a table's 'signer' column, or use fewer folds."
        )
    folds: list[Group] = [[] for _ in range(count)]
    held: list[Counter[str]] = [Counter() for _ in range(count)]
    for group in sorted(groups, key=len, reverse=True):
        costs = [(sum(glosses[c.gloss] for c in group), glosses.total()) for glosses in held]
        place = costs.index(min(costs))
        folds[place] += group
        held[place].update(clip.gloss for clip in group)
    return folds


def _signer_groups(pool: list[Clip], identical: Sequence[Sequence[str]], seed: int) -> list[Group]:
    """Group the clips of each known signer."""
    by_signer = defaultdict(list)
    for clip in pool:
        if clip.signer:
            by_signer[clip.signer].append(clip.id)
    groups = _groups(pool, [*identical, *by_signer.values()], seed)
    return [group for group in groups if any(clip.signer for clip in group)]


def _can_score(held: list[Clip], pool: list[Clip], fraction: float) -> bool:
    """Say whether enough held-out clips have a gloss that is left to learn."""
    scorable = len(held) - _orphans(held, Counter(clip.gloss for clip in pool))
    return scorable > len(held) / 2 and scorable >= fraction * len(pool) / 4


def _orphans(group: Group, left: Counter[str]) -> int:
    """Count the clips whose gloss would have none left without this group."""
    return sum(n for gloss, n in Counter(c.gloss for c in group).items() if n == left[gloss])


def _groups(pool: list[Clip], links: Iterable[Sequence[str]], seed: int) -> list[Group]:
    """Join linked clips, and shuffle the groups in a way that the pool's order can't affect."""
    leaders = {clip.id: clip.id for clip in pool}

    def leader(id: str) -> str:
        while leaders[id] != id:
            leaders[id] = leaders[leaders[id]]
            id = leaders[id]
        return id

    for link in links:
        members = [id for id in link if id in leaders]
        for id in members[1:]:
            leaders[leader(id)] = leader(members[0])
    groups = defaultdict(list)
    for clip in sorted(pool, key=lambda clip: clip.id):
        groups[leader(clip.id)].append(clip)
    return sorted(groups.values(), key=lambda g: xxhash.xxh3_64_intdigest(g[0].id.encode(), seed))
