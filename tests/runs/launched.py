"""What test_launcher.py has torchrun start: RECIPE DATA FOLDER. Each process notes what it saw."""

import json
import logging
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import torch

import slrkit
from slrkit.runs.launcher import led, team
from slrkit.storage import cache_folder
from slrkit.training import loop, state
from slrkit.training.gradients import TeamGradients
from toy_plugin import FingerTips

RECIPE, DATA, FOLDER = map(Path, sys.argv[1:])
RANK = int(os.environ["RANK"])


def run(out, **settings):
    settings = {f"streams.tips.{key}": value for key, value in settings.items()}
    return slrkit.run(RECIPE, data=DATA, out=FOLDER / out, settings=settings, trackers=[])


def gradient_errors(members):
    torch.manual_seed(0)
    network = torch.nn.Linear(3, 4)
    network.unused = torch.nn.Parameter(torch.ones(1))
    gradients, errors = TeamGradients(FingerTips(), network, members, clips_at_once=3), {}
    for size in (7, 3, 1, 4):
        views, labels = torch.randn(size, 3), torch.arange(size) % 4
        loss = torch.nn.functional.cross_entropy(network(views), labels)
        [expected] = torch.autograd.grad(loss, network.weight)
        own = members.share(np.arange(size))
        gradients(views[own], labels[own])
        assert network.unused.grad is None
        errors[size] = len(own), (network.weight.grad - expected).abs().max().item()
    return members.gather(errors)


def failing(rank, owner, name, error, *, after=0):
    """Make a function raise in one process, after so many calls."""
    function, calls = getattr(owner, name), iter(range(after))

    def fail(*args):
        if rank == RANK and next(calls, None) is None:
            raise error
        return function(*args)

    return mock.patch.object(owner, name, fail)


def error_of(out, **settings):
    try:
        run(out, **settings)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def small_batches_only(self, output, labels):
    if RANK == 1 and len(labels) > 3:
        raise torch.OutOfMemoryError
    return torch.nn.functional.cross_entropy(output, labels)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, filename=FOLDER / f"{RANK}.log")
    found = {"gradients": led(lambda: team().everywhere(gradient_errors))()}
    found["interfaces"] = [os.environ.get(f"{name}_SOCKET_IFNAME") for name in ("GLOO", "NCCL")]
    sockets = psutil.Process().net_connections()
    found["listening"] = sorted({one.laddr.ip for one in sockets if one.status == "LISTEN"})
    found["result"] = run("unbroken").metrics["splits"]
    if RANK == 0:
        shutil.rmtree(cache_folder() / "streams")
    with failing(1, loop, "run_epoch", ZeroDivisionError("a bug"), after=1):
        found["follower fails"] = error_of("resumed")
    with failing(0, state.TrainingState, "save_if_due", OSError("no room")):
        found["leader fails"] = error_of("resumed")
    run("resumed")
    found["refused"] = error_of("refused", epochs=-1)
    with mock.patch.object(FingerTips, "loss", small_batches_only):
        run("pieces", batch_size=12)
    series = slrkit.repeat(RECIPE, data=DATA, out=FOLDER / "series", seeds=[0, 1], trackers=[])
    found["series"] = [one.metrics["training"]["tips"]["processes"] for one in series.runs]
    (FOLDER / f"{RANK}.json").write_text(json.dumps(found))
