"""Picks the device that networks and accelerated extractors run on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from slrkit.errors import InputError


def check_device_name(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise InputError(f"the device {name!r} is not one of auto, cpu, cuda, cuda:N and mps.")
    return name


def pick_device(name: str = "auto") -> str:
    """Turn "auto", "cpu", "mps", "cuda" or "cuda:N" into a torch device that exists here."""
    if check_device_name(name) == "cpu":
        return name
    import torch

    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    device = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if device not in present:
        raise InputError(f"torch finds no device {name!r} here. It finds: {', '.join(present)}.")
    return device


@contextmanager
def torch_threads(*, several: bool) -> Iterator[None]:
    """Inside the block, keep torch's threads or use one.

    Small operations gain nothing from more, and run many times slower when one thread has to wait
    for a core that another program holds.
    """
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(threads if several else 1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
