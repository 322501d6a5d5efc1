"""Sends each epoch's figures to accelerate's trackers: TensorBoard, and others on request."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from slrkit.errors import SetupError, did_you_mean, missing_extra
from slrkit.training.trained import Epoch

logger = logging.getLogger(__name__)

TENSORBOARD = "tensorboard"
_TAGS = {"train_loss": "loss/train", "val_loss": "loss/val", "val_top1": "top1/val"}
_OWN_FILES = ".slrkit"

_listener: ContextVar[Callable[[Sequence[Epoch]], None]] = ContextVar("epoch_listener")


def default_trackers() -> list[str]:
    """Name TensorBoard, which stays local, if it is installed."""
    return [TENSORBOARD] if find_spec(TENSORBOARD) and _tensorboard_works() else []


def check_trackers(names: Sequence[str]) -> None:
    if not names:
        return
    from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers

    for name in names:
        if name not in LOGGER_TYPE_TO_CLASS:
            raise SetupError(
                f"no tracker is named {name!r}.{did_you_mean(name, LOGGER_TYPE_TO_CLASS)} "
                f"accelerate has: {', '.join(LOGGER_TYPE_TO_CLASS)}."
            )
        if name not in map(str, get_available_trackers()):
            if name == TENSORBOARD:
                raise missing_extra(TENSORBOARD, "Logging to TensorBoard")
            raise SetupError(f"the tracker {name!r} needs its package: pip install {name}")


@contextmanager
def tracked(trackers: Sequence[str], run_folder: Path, stream: str) -> Iterator[None]:
    """Log the epochs that are announced inside the block, each once, as one stream's curves."""
    if not trackers:
        yield
        return
    accelerator, logged = _started(trackers, run_folder, stream), 0

    def log(history: Sequence[Epoch]) -> None:
        nonlocal logged
        for step, epoch in enumerate(history[logged:], logged + 1):
            figures = epoch.model_dump(exclude_none=True)
            accelerator.log({_TAGS.get(key, key): value for key, value in figures.items()}, step)
        logged = max(logged, len(history))

    token = _listener.set(log)
    try:
        yield
    finally:
        _listener.reset(token)
        # `end_training` would also destroy torch.distributed's process group.
        for tracker in accelerator.trackers:
            tracker.finish()


def announce(history: Sequence[Epoch]) -> None:
    """Pass on all of a stream's epochs so far, be they new, resumed or cached."""
    if listener := _listener.get(None):
        listener(history)


def _tensorboard_works() -> bool:
    try:
        import_module("torch.utils.tensorboard")
    except Exception as error:
        # Nobody asked for it, so a clash of its dependencies must not stop the run.
        logger.warning("No TensorBoard logs are written: importing it gave %r.", error)
        return False
    return True


def _started(trackers: Sequence[str], run_folder: Path, stream: str) -> Any:
    from accelerate import Accelerator
    from accelerate.tracking import TensorBoardTracker
    from accelerate.utils import patch_environment

    logs = run_folder / "logs"
    # An earlier attempt's file would draw every curve twice.
    for file in (logs / stream).glob(f"events.out.tfevents.*{_OWN_FILES}"):
        file.unlink()
    log_with = [
        TensorBoardTracker(stream, logs, filename_suffix=_OWN_FILES)
        if name == TENSORBOARD
        else name
        for name in dict.fromkeys(trackers)
    ]
    # Without these, accelerate refuses to start beside two RTX 40 cards, even just to log.
    with patch_environment(NCCL_P2P_DISABLE="1", NCCL_IB_DISABLE="1"):
        accelerator = Accelerator(device_placement=False, log_with=log_with, project_dir=logs)
    accelerator.init_trackers("slrkit")
    for tracker in accelerator.trackers:
        if tracker.name != TENSORBOARD:
            tracker.store_init_configuration({"run": run_folder.name, "stream": stream})
    return accelerator
