"""The processes that train one stream together: one alone, or those that a launcher started."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, distributed

from slrkit.errors import SlrkitError

_T = TypeVar("_T")

# Batch norm can't train on fewer clips.
_LEAST_SHARE = 2
# The others wait while the leader extracts. A process that dies is noticed at once all the same.
_PATIENCE = timedelta(days=20)


class Team:
    """One process alone. The leader, of rank 0, is the only one that writes."""

    rank, size, local_rank = 0, 1, 0

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, batch: np.ndarray) -> np.ndarray:
        """Return this process's clips of a batch. Of a small one, only the first few get any."""
        shares = np.array_split(batch, max(1, min(self.size, len(batch) // _LEAST_SHARE)))
        return shares[self.rank] if self.rank < len(shares) else batch[:0]

    def device(self, leaders: str) -> torch.device:
        """Return this process's counterpart of the leader's device."""
        device = torch.device(leaders)
        return (
            device if self.leads or device.type != "cuda" else torch.device("cuda", self.local_rank)
        )

    def everywhere(self, work: Callable[["Team"], _T]) -> _T:
        """Have every process call `work`. Only the leader calls this."""
        return work(self)

    def in_step(self) -> AbstractContextManager[None]:
        """If the block raises in one process, it raises the same error in all."""
        return nullcontext()

    def gather(self, value: _T) -> list[_T]:
        """Return every process's value, by rank."""
        return [value]

    def from_leader(self, make: Callable[[], _T]) -> _T:
        """Return, in every process, what `make` gives in the leader."""
        return make()


ALONE = Team()


class _Failed(BaseException):
    """Carries another process's error out to the enclosing `in_step`."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class LaunchedTeam(Team):
    """The processes of torch.distributed's default group.

    They check in with each other, on the CPU, before every exchange. One that fails checks in with
    its error, so that none is left waiting for tensors that will never come.
    """

    def __init__(self, local_rank: int) -> None:
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()
        self.local_rank = local_rank
        self._cpu: Any = distributed.new_group(backend="gloo", timeout=_PATIENCE)

    def everywhere(self, work: Callable[[Team], _T]) -> _T:
        self.send(work)
        with self.in_step():
            return work(self)

    def send(self, value: Any = None) -> Any:
        """Return the value that the leader gave."""
        holder = [value]
        with _peers_alive():
            distributed.broadcast_object_list(holder, 0, self._cpu)
        return value if self.leads else holder[0]

    @contextmanager
    def in_step(self) -> Iterator[None]:
        self.check_in()
        try:
            try:
                yield
            except Exception as error:
                self.check_in(error=error)
            self.check_in()
        except _Failed as failed:
            raise failed.error from failed.error.__cause__

    def gather(self, value: _T) -> list[_T]:
        self.check_in()
        return self._gather(value)

    def from_leader(self, make: Callable[[], _T]) -> _T:
        value = make() if self.leads else None
        self.check_in()
        return self.send(value)

    def check_in(self, counts: Sequence[int] = (), error: Exception | None = None) -> list[int]:
        """Meet the others and, if none has failed, return the sums of their counts."""
        if self._sum([error is not None])[0]:
            errors = self._gather(error and portable(error, self.rank))
            rank, first = next((rank, e) for rank, e in enumerate(errors) if e)
            raise _Failed(error if error and rank == self.rank else first)
        return self._sum(counts) if counts else []

    def add_up(self, tensor: Tensor) -> None:
        """Sum a tensor over the processes, in place. Check in first."""
        with _peers_alive():
            distributed.all_reduce(tensor, group=self._gpu if tensor.is_cuda else self._cpu)

    def leave(self) -> None:
        """End the groups' threads, which abort a Python that is shutting down under them."""
        for name in vars(self).keys() & {"_cpu", "_gpu"}:
            if distributed.is_initialized():
                distributed.destroy_process_group(getattr(self, name))
            delattr(self, name)

    @cached_property
    def _gpu(self) -> Any:
        return distributed.new_group(backend="nccl" if distributed.is_nccl_available() else "gloo")

    def _sum(self, counts: Sequence[int]) -> list[int]:
        self.add_up(total := torch.tensor(counts, dtype=torch.int64))
        return total.tolist()

    def _gather(self, value: _T) -> list[_T]:
        values = [value] * self.size
        with _peers_alive():
            distributed.all_gather_object(values, value, self._cpu)
        return values


def portable(error: Exception, rank: int) -> Exception:
    """Return an error that can be sent: an expected one as it is, and a bug as its traceback."""
    if isinstance(error, SlrkitError | OSError | MemoryError | torch.OutOfMemoryError):
        return error
    trace = "".join(traceback.format_exception(error)).rstrip()
    return RuntimeError(f"process {rank} failed:\n{trace}")


@contextmanager
def _peers_alive() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise SlrkitError(
            f"another process of the run has gone. The same command carries on from here. {error}"
        ) from error
