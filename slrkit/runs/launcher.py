"""Runs under torchrun and `accelerate launch`: one process leads, and the rest help it train."""

import atexit
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import psutil
from torch import distributed

from slrkit.errors import InputError
from slrkit.training.team import ALONE, LaunchedTeam, Team, portable

_P = ParamSpec("_P")
_T = TypeVar("_T")

_VARIABLES = "RANK", "LOCAL_RANK", "MASTER_ADDR", "MASTER_PORT"
_team: ContextVar[Team] = ContextVar("team", default=ALONE)


@dataclass(frozen=True)
class End:
    """What the leader's call came to."""

    result: Any = None
    error: Exception | None = None


def team() -> Team:
    """Return the processes that the present call of a `led` function may train with."""
    return _team.get()


def is_follower() -> bool:
    """Say whether a launcher started this process, and not as the leader."""
    return _launched() and os.environ.get("RANK", "0") != "0"


def led(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Under a launcher, call the function in the leader alone, and give all its result or error."""

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        if not _launched() or team() is not ALONE:
            return function(*args, **kwargs)
        if not is_follower():
            return _lead(lambda: function(*args, **kwargs))
        if (end := follow()).error:
            raise end.error
        return end.result

    return call


def _launched() -> bool:
    return os.environ.get("WORLD_SIZE", "1") not in ("", "0", "1")


@cache
def _joined() -> LaunchedTeam:
    if os.environ.get("LOCAL_WORLD_SIZE") == os.environ["WORLD_SIZE"]:
        _keep_to_loopback()
    if not distributed.is_initialized():
        if unset := [name for name in _VARIABLES if name not in os.environ]:
            raise InputError(
                f"WORLD_SIZE is {os.environ['WORLD_SIZE']}, but {unset[0]} is not set. Start the "
                "run with torchrun or `accelerate launch`, or unset WORLD_SIZE."
            )
        distributed.init_process_group("gloo")
        atexit.register(_leave)
    joined = LaunchedTeam(int(os.environ.get("LOCAL_RANK", "0")))
    atexit.register(joined.leave)
    return joined


def _keep_to_loopback() -> None:
    """Gloo and NCCL would listen at the machine's network address, even with no other machine."""
    for name, addresses in psutil.net_if_addrs().items():
        if any(address.address == "127.0.0.1" for address in addresses):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", name)
            os.environ.setdefault("NCCL_SOCKET_IFNAME", name)


def _leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()


def _lead(work: Callable[[], _T]) -> _T:
    token = _team.set(joined := _joined())
    try:
        result = work()
    except Exception as error:
        # If the others have gone, this error is the one that says why.
        with suppress(Exception):
            joined.send(End(error=portable(error, 0)))
        raise
    finally:
        _team.reset(token)
    joined.send(End(result))
    return result


def follow() -> End:
    """Join the leader's trainings, in silence, until its call ends."""
    joined, before = _joined(), logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        while not isinstance(order := joined.send(), End):
            # The leader gets the same error, and it comes back with the end.
            with suppress(Exception), joined.in_step():
                order(joined)
    finally:
        logging.disable(before)
    return order
