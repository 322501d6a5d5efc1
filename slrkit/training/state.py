"""Everything that a training needs in order to carry on after its last finished epoch."""

import io
import logging
import pickle
import time
from pathlib import Path
from typing import Any

import torch
from torch import nn

from slrkit.interfaces.stream import Optimisation
from slrkit.storage import write_file
from slrkit.training.trained import Epoch

logger = logging.getLogger(__name__)

# Epochs so short that saving would take over this share of the time are saved in groups.
_SAVING_SHARE = 0.03


class TrainingState:
    """The network, its optimisation, the history so far and the weights worth keeping.

    Random state is not part of it, because every epoch seeds itself.
    """

    def __init__(self, network: nn.Module, optimisation: Optimisation, path: Path) -> None:
        self.history: list[Epoch] = []
        self.kept_epoch = 0
        self._network, self._path = network, path
        self._kept: dict[str, torch.Tensor] = {}
        parts = vars(optimisation) | {"network": network}
        self._parts: dict[str, Any] = {n: part for n, part in parts.items() if part is not None}
        self._started = self._next_save = time.monotonic()

    @property
    def seconds(self) -> float:
        """The time spent on the finished epochs, across interruptions."""
        return time.monotonic() - self._started

    def record(self, epoch: Epoch, *, keep_best: bool) -> None:
        """Note a finished epoch. The best has the highest validation top-1, then the least loss."""
        self.history.append(epoch)
        if not keep_best or epoch.val_loss is None:
            self.kept_epoch = len(self.history)
        elif not self._kept or _merit(epoch) > _merit(self.history[self.kept_epoch - 1]):
            self.kept_epoch = len(self.history)
            self._kept = {n: t.detach().clone() for n, t in self._network.state_dict().items()}

    def kept_weights(self) -> dict[str, torch.Tensor]:
        return self._kept or self._network.state_dict()

    def save_if_due(self) -> None:
        started = time.monotonic()
        if started < self._next_save:
            return
        write_file(self._path, self.to_bytes())
        self._next_save = started + (time.monotonic() - started) / _SAVING_SHARE

    def resume(self) -> None:
        """Take up the saved state, if there is one."""
        try:
            saved = torch.load(self._path, "cpu", weights_only=True)
        except FileNotFoundError:
            return
        except (EOFError, OSError, RuntimeError, pickle.UnpicklingError):
            logger.warning("The checkpoint %s is damaged, so training starts again.", self._path)
            return
        self._take(saved)
        logger.info("Resuming after epoch %d.", len(self.history))

    def to_bytes(self) -> bytes:
        own = {"kept": self._kept, "kept_epoch": self.kept_epoch, "seconds": self.seconds}
        own["history"] = [epoch.model_dump() for epoch in self.history]
        content = io.BytesIO()
        torch.save(own | {name: part.state_dict() for name, part in self._parts.items()}, content)
        return content.getvalue()

    def take_bytes(self, content: bytes) -> None:
        """Take up another process's state."""
        self._take(torch.load(io.BytesIO(content), "cpu", weights_only=True))

    def _take(self, saved: dict[str, Any]) -> None:
        for name, part in self._parts.items():
            part.load_state_dict(saved[name])
        self.history = [Epoch(**epoch) for epoch in saved["history"]]
        self._kept, self.kept_epoch = saved["kept"], saved["kept_epoch"]
        self._started -= saved["seconds"]


def _merit(epoch: Epoch) -> tuple[float, float]:
    return epoch.val_top1 or 0.0, -(epoch.val_loss or 0.0)
