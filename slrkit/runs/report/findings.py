"""Where a model goes wrong: by gloss, by signer, by pair of glosses and by clip."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from slrkit.data.names import natural_order
from slrkit.runs.answers import Answer, Tally, grouped

_PAIRS = 10
_MISTAKES = 8
BANDS = ("0%", "1–25%", "26–50%", "51–75%", "76–99%", "100%")


class Group(NamedTuple):
    """The clips of one gloss or signer, with the commonest wrong guess for them."""

    name: str
    tally: Tally
    taken_for: str


class Pair(NamedTuple):
    """Two glosses, and how often each was taken for the other."""

    gloss: str
    guess: str
    times: int
    reverse_times: int


@dataclass(frozen=True)
class Findings:
    """Each list has the worst first.

    Attributes:
        bands: The number of glosses whose top-1 lies in each of BANDS.
        mistakes: The most confident, one for each pair of glosses.
    """

    glosses: list[Group]
    signers: list[Group]
    bands: list[int]
    pairs: list[Pair]
    mistakes: list[Answer]

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> "Findings":
        wrong = sorted((a for a in answers if not a.right), key=lambda a: (-a.score, a.clip))
        glosses = _groups(answers, "gloss")
        bands = Counter(_band(group.tally.top1) for group in glosses)
        worst: dict[tuple[str, str], Answer] = {}
        for answer in wrong:
            worst.setdefault((answer.gloss, answer.guess), answer)
        return cls(
            glosses=glosses,
            signers=_groups(answers, "signer"),
            bands=[bands[place] for place in range(len(BANDS))],
            pairs=_pairs(wrong),
            mistakes=list(worst.values())[:_MISTAKES],
        )


def gathered(records: Iterable[Mapping[str, str]], key: str, value: str) -> dict[str, list[str]]:
    """Gather the records' values by key, the commonest key first."""
    groups = defaultdict(list)
    for record in records:
        groups[record[key]].append(record[value])
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _groups(answers: Sequence[Answer], field: str) -> list[Group]:
    groups = []
    for name, members in grouped(answers, attrgetter(field)).items():
        guesses = Counter(answer.guess for answer in members if not answer.right)
        commonest = guesses.most_common(1)[0][0] if guesses else ""
        groups.append(Group(name, Tally.of(members), commonest))
    return sorted(groups, key=lambda g: (g.tally.top1, -g.tally.clips, natural_order(g.name)))


def _band(share: float) -> int:
    return len(BANDS) - 1 if share == 1 else sum(share > edge for edge in (0, 0.25, 0.5, 0.75))


def _pairs(wrong: Sequence[Answer]) -> list[Pair]:
    times = Counter((answer.gloss, answer.guess) for answer in wrong)
    pairs: dict[frozenset[str], Pair] = {}
    for (gloss, guess), count in times.most_common():
        pairs.setdefault(frozenset((gloss, guess)), Pair(gloss, guess, count, times[guess, gloss]))
    return sorted(pairs.values(), key=lambda pair: -pair.times - pair.reverse_times)[:_PAIRS]
