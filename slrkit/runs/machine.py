"""Where a run's long work is done, unless that is on a Ray cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from slrkit.devices import pick_device
from slrkit.errors import InputError
from slrkit.extraction.workers import Workers
from slrkit.recipes.parts import Part
from slrkit.training.jobs import StreamJob
from slrkit.training.team import Team

_T = TypeVar("_T")


@dataclass(frozen=True)
class Machine:
    """This process, with its extraction workers."""

    device: str
    workers: Workers

    @property
    def description(self) -> str:
        return self.device

    @property
    def streams_at_once(self) -> int:
        return 1

    def workers_for(self, extractors: Sequence[Part]) -> Workers:
        return self.workers

    def each(self, work: Callable[[StreamJob], _T], jobs: Sequence[StreamJob]) -> Iterator[_T]:
        """Yield what `work` gives for each stream in turn. It may use the device."""
        return map(work, jobs)


def leaders_device(name: str, team: Team) -> str:
    """Pick the device of the process that leads. With GPUs, each process has its own."""
    device = pick_device(name)
    if team.size == 1 or device == "cpu":
        return device
    if name not in ("auto", "cuda") or device == "mps":
        raise InputError(
            f"{team.size} processes can't share the device {device}. Use --device cuda, with "
            "CUDA_VISIBLE_DEVICES to choose the GPUs, or --device cpu."
        )
    here = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    try:
        pick_device(f"cuda:{here - 1}")
    except InputError as error:
        raise InputError(f"each of the {here} processes needs a GPU, but {error}") from error
    return device
