"""Joins the streams' scores by clip, fuses them and measures them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slrkit.clips import SPLITS, Clip, Dataset, Split
from slrkit.data.summary import coverage, fingerprint
from slrkit.evaluation.calibration import calibration_error, fit_temperature
from slrkit.evaluation.metrics import accuracy
from slrkit.evaluation.scores import Scores
from slrkit.interfaces.fusion import Fusion
from slrkit.training.examples import labels_of


@dataclass(frozen=True)
class SplitScores:
    """The clips of one split that every stream scored.

    Attributes:
        streams: (B, K) probabilities by stream name, in the order of `clips`.
        labels: (B,) class indices, -1 for a gloss that the model doesn't know.
    """

    split: Split
    clips: list[Clip]
    streams: dict[str, np.ndarray]
    labels: np.ndarray

    @classmethod
    def join(cls, scores: Mapping[str, Scores], dataset: Dataset, split: Split) -> "SplitScores":
        scored = set.intersection(*(set(one.clips) for one in scores.values()))
        clips = [clip for clip in dataset.split(split) if clip.id in scored]
        ids = [clip.id for clip in clips]
        streams = {name: one.aligned(ids, dataset.glosses) for name, one in scores.items()}
        return cls(split, clips, streams, labels_of(clips, dataset.glosses))

    def fit(self, fusion: Fusion) -> Fusion:
        known = self.labels >= 0
        return fusion.fit({name: p[known] for name, p in self.streams.items()}, self.labels[known])

    def temperature(self, fusion: Fusion) -> float:
        """Fit the temperature that calibrates the fused scores."""
        known = self.labels >= 0
        return fit_temperature(fusion.fuse(self.streams)[known], self.labels[known])

    def metrics(self, fused: np.ndarray, dataset: Dataset) -> dict[str, Any]:
        """Return this split's entry in `metrics.json`."""
        present, listed = coverage(dataset)[self.split]
        trained_on = {clip.signer for clip in dataset.split("train")} - {None}
        entry: dict[str, Any] = {
            "clips": len(self.clips),
            "failed": present - len(self.clips),
            "listed": listed,
            "fused": accuracy(fused, self.labels),
            "calibration_error": calibration_error(fused, self.labels),
            "streams": {name: accuracy(p, self.labels) for name, p in self.streams.items()},
        }
        if trained_on:
            entry["clips_of_training_signers"] = sum(c.signer in trained_on for c in self.clips)
        return entry


def data_metrics(dataset: Dataset) -> dict[str, Any]:
    """Return the data set's entry in `metrics.json`."""
    present = Counter(clip.split for clip in dataset.clips)
    return {
        "name": dataset.name,
        "synthetic": dataset.synthetic,
        "glosses": len(dataset.glosses),
        "clips": len(dataset.clips),
        "listed": len(dataset.clips) + len(dataset.missing),
        "splits": {split: present[split] for split in SPLITS},
        "fingerprint": fingerprint(dataset),
    }
