from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit import Clip, InputError
from slrkit.data.options import DataOptions
from slrkit.data.splits import assign_splits


def split(clips, identical=(), **options):
    return assign_splits(clips, identical, DataOptions(**options))[0]


def grid(glosses, signers, takes=1, **fields):
    return [
        Clip(f"{gloss}-{signer}-{take}", gloss=str(gloss), signer=signer, **fields)
        for gloss in range(glosses)
        for signer in signers
        for take in range(takes)
    ]


def sizes(clips):
    counts = Counter(clip.split for clip in clips)
    return counts["train"], counts["val"], counts["test"]


def signers(clips):
    return [{c.signer for c in clips if c.split == name} for name in ("train", "val", "test")]


@pytest.mark.parametrize(
    ("takes", "expected"),
    [(1, (1, 0, 0)), (2, (1, 0, 1)), (3, (1, 1, 1)), (20, (14, 3, 3)), (100, (70, 15, 15))],
)
def test_each_gloss_is_split_by_the_stated_rule(takes, expected):
    clips = split(grid(3, [None], takes))
    assert {sizes([c for c in clips if c.gloss == gloss]) for gloss in "012"} == {expected}


@pytest.mark.parametrize(("number", "expected"), [(3, [1, 1, 1]), (7, [5, 1, 1]), (20, [14, 3, 3])])
def test_known_signers_are_held_out_whole(number, expected):
    groups = signers(split(grid(5, [f"s{n}" for n in range(number)], 2)))
    assert [len(group) for group in groups] == expected


def test_two_signers_give_a_test_signer_and_validation_by_gloss():
    train, val, test = signers(split(grid(4, "ab", 5)))
    assert train == val != test
    assert len(test) == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_signer_who_alone_knows_a_gloss_stays_in_training(seed):
    clips = split([*grid(5, "abcd"), Clip("x", gloss="rare", signer="c")], split_seed=seed)
    assert signers(clips)[0] >= {"c"}


@pytest.mark.parametrize("seed", range(5))
def test_a_signer_with_one_clip_is_not_the_whole_test_split(seed):
    clips = split([*grid(10, "abc", 4), Clip("x", gloss="0", signer="d")], split_seed=seed)
    assert sizes(clips)[2] in (40, 41)


def test_signers_who_share_no_gloss_are_split_by_gloss_and_the_note_says_so():
    clips = [replace(clip, gloss=clip.signer) for clip in grid(1, "abc", 3)]
    clips, notes = assign_splits(clips, [], DataOptions())
    assert sizes(clips) == (3, 3, 3)
    assert "no signer can be spared" in notes[0]


def test_a_split_by_signer_needs_signers():
    with pytest.raises(InputError, match="two known signers"):
        split(grid(3, [None], 5), split="signer")


def test_a_random_split_ignores_signers():
    assert all(len(group) > 1 for group in signers(split(grid(20, "abcd"), split="random")))


def test_clips_marked_for_training_never_become_test_clips():
    assert sizes(split(grid(2, [None], 20, split="train"))) == (34, 6, 0)


def test_an_unmarked_copy_of_a_test_clip_joins_it():
    clips = [*grid(1, [None], 5), Clip("t", gloss="0", split="test")]
    held = {c.id for c in split(clips, [["0-None-2", "t"]]) if c.split == "test"}
    assert held == {"0-None-2", "t"}


def test_the_seed_moves_the_split():
    assert split(grid(5, [None], 10)) != split(grid(5, [None], 10), split_seed=1)


@st.composite
def data_sets(draw, splits=(None,)):
    people = draw(st.sampled_from([[None], ["a"], list("abcde"), [None, "a", "b", "c"]]))
    rows = st.tuples(*map(st.sampled_from, ("wxyz", people, splits, range(60))))
    rows = draw(st.lists(rows, min_size=1, max_size=40))
    clips = [Clip(str(n), gloss=g, signer=p, split=s) for n, (g, p, s, _) in enumerate(rows)]
    contents = {row[3] for row in rows}
    return clips, [[str(n) for n, row in enumerate(rows) if row[3] == c] for c in contents]


@given(data_sets(), st.sampled_from(["auto", "random"]), st.randoms())
def test_splits_keep_copies_together_whatever_the_order(data, policy, random):
    clips, identical = data
    result, notes = assign_splits(clips, identical, DataOptions(split=policy))
    by_id = {clip.id: clip.split for clip in result}
    assert all(len({by_id[id] for id in ids}) == 1 for ids in identical)
    assert {
        c.id: c.split for c in split(random.sample(clips, len(clips)), identical, split=policy)
    } == by_id
    if any(note.startswith("The test split holds out") for note in notes):
        train, val, test = signers(result)
        assert not (test - {None}) & (train | val)
    if not any("holds out" in note for note in notes):
        assert {c.gloss for c in result if c.split == "train"} == {c.gloss for c in clips}


@given(data_sets(splits=("train", "val", "test")))
def test_given_splits_stay_but_for_carved_validation(data):
    clips, identical = data
    moves = {(a.split, b.split) for a, b in zip(clips, split(clips, identical), strict=True)}
    allowed = set() if any(clip.split == "val" for clip in clips) else {("train", "val")}
    assert {(before, after) for before, after in moves if before != after} <= allowed
