"""Writes `scores.safetensors`, and reads a finished run or series back from its folder."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import yaml
from safetensors import SafetensorError, safe_open

from slrkit.errors import InputError
from slrkit.runs.answers import Answer

RUN_FORMAT = 1
METRICS = "metrics.json"
SCORES = "scores.safetensors"
_ALWAYS_THERE = "recipe", "preset", "caveat", "data", "splits", "versions"


def scores_bytes(
    glosses: Sequence[str],
    streams: Mapping[str, Mapping[str, np.ndarray]],
    answers: Mapping[str, Sequence[Answer]],
    caveat: str,
) -> bytes:
    """Pack each split's (B, K) probabilities by stream, with the answers that name their rows."""
    arrays = {
        f"{split}/{stream}": np.ascontiguousarray(probs)
        for split, by_stream in streams.items()
        for stream, probs in by_stream.items()
    }
    index = {
        "format": RUN_FORMAT,
        "glosses": glosses,
        "clips": {split: [answer[:2] for answer in rows] for split, rows in answers.items()},
        "answers": {split: [answer[2:] for answer in rows] for split, rows in answers.items()},
        "caveat": caveat,
    }
    return safetensors.numpy.save(arrays, {"index": json.dumps(index)})


class StoredRun:
    """A run folder, or that of a series of runs. It needs neither the data nor the cache."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        if not (self.folder / METRICS).is_file():
            cause = f"it holds no {METRICS}" if self.folder.exists() else "it doesn't exist"
            raise InputError(f"{self.folder} is not a finished run: {cause}.")
        with self._reading(METRICS) as path:
            self.metrics: dict[str, Any] = json.loads(path.read_bytes())
            _check_format(path, self.metrics["format"])
            for key in _ALWAYS_THERE:
                self.metrics[key]

    @property
    def members(self) -> list["StoredRun"]:
        """The runs of a series, or this run alone."""
        folders = [self.folder / run["folder"] for run in self.metrics.get("runs", ())]
        return list(map(StoredRun, folders)) or [self]

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """The resolved recipe's document."""
        with self._reading("recipe.yaml") as path:
            document = yaml.safe_load(path.read_bytes())
            return document | {key: dict(document[key]) for key in ("streams", "fusion")}

    def split(self, name: str | None) -> str:
        """Check that a split was scored. The default is test, or else validation."""
        scored = list(self.metrics["splits"])
        if name and name not in scored:
            raise InputError(f"{self.folder} has no {name} scores. It has: {', '.join(scored)}.")
        return name or scored[0]

    def answers(self, split: str) -> list[Answer]:
        with self._reading(SCORES):
            rows = zip(self._index["clips"][split], self._index["answers"][split], strict=True)
            return [Answer(*clip, *answer) for clip, answer in rows]

    def scores(self, split: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Return (B, K) probabilities by stream, and (B,) labels, -1 for an unknown gloss."""
        with self._reading(SCORES) as path, safe_open(path, "numpy") as file:
            classes = {gloss: place for place, gloss in enumerate(self._index["glosses"])}
            clips = self._index["clips"].get(split, ())
            empty = np.empty((0, len(classes)), np.float32)
            probs = {
                stream: file.get_tensor(f"{split}/{stream}") if clips else empty
                for stream in self.recipe["streams"]
            }
            return probs, np.array([classes.get(gloss, -1) for _, gloss in clips], np.int64)

    @cached_property
    def _index(self) -> dict[str, Any]:
        with self._reading(SCORES) as path, safe_open(path, "numpy") as file:
            index = json.loads(file.metadata()["index"])
            _check_format(path, index["format"])
            return index

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        faults = FileNotFoundError, ValueError, LookupError, TypeError
        try:
            yield self.folder / name
        except (*faults, SafetensorError, yaml.YAMLError) as error:
            raise InputError(
                f"{self.folder / name} is missing or damaged. Repeat the run with --overwrite to "
                "write it again; its trained streams are cached."
            ) from error


def _check_format(path: Path, version: int) -> None:
    if version > RUN_FORMAT:
        raise InputError(
            f"{path} has format {version} and this slrkit reads up to {RUN_FORMAT}. Upgrade slrkit."
        )
