"""Picks the device that networks and accelerated extractors run on."""

import re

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
