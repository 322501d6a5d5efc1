"""What a run answered for each clip, and tallies of that."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from slrkit.clips import Clip
from slrkit.evaluation.metrics import TOP_KS, best_classes, wilson_interval


class Answer(NamedTuple):
    """The fusion's best `guess` for a clip, and the `rank` of its gloss, None beyond the tenth."""

    clip: str
    gloss: str
    signer: str | None
    guess: str
    score: float
    rank: int | None

    @property
    def right(self) -> bool:
        return self.rank == 1


class Tally(NamedTuple):
    """The top-1 accuracy of some answers. A clip that several seeds answered counts once."""

    clips: int
    top1: float

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> "Tally":
        right = sum(answer.right for answer in answers)
        return cls(len({answer.clip for answer in answers}), right / len(answers))

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.top1, self.clips)


def answers_of(clips: Sequence[Clip], glosses: Sequence[str], probs: np.ndarray) -> list[Answer]:
    """Read the answers off (B, K) probabilities."""
    answers = []
    best = best_classes(probs, max(TOP_KS)).tolist()
    for clip, row, classes in zip(clips, probs, best, strict=True):
        guesses = [glosses[k] for k in classes]
        rank = guesses.index(clip.gloss) + 1 if clip.gloss in guesses else None
        score = round(float(row[classes[0]]), 6)
        answers.append(Answer(clip.id, clip.gloss, clip.signer, guesses[0], score, rank))
    return answers


def grouped(
    answers: Iterable[Answer], key: Callable[[Answer], str | None]
) -> dict[str, list[Answer]]:
    """Group answers, leaving out those whose key is None."""
    groups = defaultdict(list)
    for answer in answers:
        if (name := key(answer)) is not None:
            groups[name].append(answer)
    return dict(groups)
