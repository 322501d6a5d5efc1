"""The one training loop, for every stream and device."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import nn

from slrkit import progress
from slrkit.errors import SlrkitError
from slrkit.interfaces.stream import Optimisation, Stream
from slrkit.networks.precision import mixed_precision
from slrkit.training.batches import Batch, batches_per_epoch, training_batches
from slrkit.training.embeddings import note_means
from slrkit.training.examples import Examples
from slrkit.training.gradients import Gradients
from slrkit.training.scoring import score_views
from slrkit.training.sizing import clips_that_fit
from slrkit.training.state import TrainingState
from slrkit.training.tracking import announce
from slrkit.training.trained import Epoch, TrainedStream, Training, ViewSpec, arrays_of, seeded
from slrkit.training.warm_start import WarmStart

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trainer:
    """Trains one stream. It never sees a test clip.

    Attributes:
        checkpoint: Where the state is saved after an epoch, and resumed from.
    """

    name: str
    stream: Stream
    train: Examples
    val: Examples
    num_glosses: int
    seed: int
    device: torch.device
    checkpoint: Path
    start: WarmStart | None = None

    def fit(self) -> TrainedStream:
        """Train to the last epoch, with batches in pieces if the device runs out of memory."""
        limit = self.stream.batch_size
        while True:
            try:
                with self._device_settings():
                    return self._fit(limit)
            except torch.OutOfMemoryError as error:
                if limit == 1:
                    raise SlrkitError(
                        f"{self.name}: one clip doesn't fit in the memory of {self.device}. Lower "
                        "the stream's frames or size, or use --device cpu. Finished work is kept."
                    ) from error
                limit = -(-limit // 2)

    def _fit(self, limit: int) -> TrainedStream:
        stream = self.stream
        view = ViewSpec.of(stream.test_view(self.train[0]), self.train.layout)
        network = stream.build(self.num_glosses, view.example())
        if self.start:
            self.start.load(network, stream, view, self.train.glosses)
        else:
            stream.initialise(network)
        network.to(self.device)
        steps = batches_per_epoch(stream, len(self.train))
        total = stream.epochs_for(len(self.train))
        optimisation = stream.optimisation(network, max(1, steps * total))
        state = TrainingState(network, optimisation, self.checkpoint)
        state.resume()
        gradients = self._gradients(network, limit)
        epochs = range(len(state.history), total)
        batches = training_batches(
            stream, self.train, seed=self.seed, epochs=epochs, device=self.device
        )
        bar = progress.task(f"Training {self.name}", steps * epochs.stop, done=steps * epochs.start)
        with closing(batches), bar as advance:
            for number in epochs:
                status = _status(state.history, total)
                network.train()
                with seeded(self.seed * 100_003 + 1 + number, self.device):
                    loss = run_epoch(
                        islice(batches, steps), gradients, optimisation, partial(advance, status)
                    )
                epoch = self._validated(network, loss, number)
                if optimisation.plateau:
                    optimisation.plateau.step(loss if epoch.val_loss is None else epoch.val_loss)
                state.record(epoch, keep_best=stream.keep == "best")
                state.save_if_due()
                announce(state.history)
        network.load_state_dict(state.kept_weights())
        note_means(network, stream, self.train)
        training = Training(
            clips=len(self.train),
            history=state.history,
            kept_epoch=state.kept_epoch,
            seconds=state.seconds,
            device=self.device.type,
            failures=self.train.failures,
        )
        return TrainedStream(arrays_of(network.state_dict()), view, training)

    def _device_settings(self) -> ExitStack:
        stack = ExitStack()
        if self.device.type == "cuda":
            stack.enter_context(torch.cuda.device(self.device))
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, benchmark=True))
        stack.enter_context(seeded(self.seed, self.device))
        return stack

    def _gradients(self, network: nn.Module, limit: int) -> Gradients:
        view = self.stream.train_view(self.train[0], np.random.default_rng(0))
        limit = min(limit, clips_that_fit(self.stream, network, torch.tensor(view), self.device))
        if limit < min(self.stream.batch_size, len(self.train)):
            logger.warning(
                "%s: a batch of %d doesn't fit in memory, so its gradient is summed over "
                "%d clips at a time.",
                *(self.name, self.stream.batch_size, limit),
            )
        # Accelerate keeps one device a process; placing the network here lets calls differ.
        accelerator = Accelerator(device_placement=False)
        return Gradients(
            self.stream, accelerator.prepare(network), accelerator, clips_at_once=limit
        )

    def _validated(self, network: nn.Module, train_loss: float, number: int) -> Epoch:
        scores = {}
        if len(self.val):
            views = (self.stream.test_view(self.val[place]) for place in range(len(self.val)))
            with mixed_precision(self.device, self.stream.precision):
                probs = score_views(network, views)
            right = probs[np.arange(len(probs)), self.val.labels]
            scores["val_loss"] = float(-np.log(np.maximum(right, 1e-30)).mean())
            scores["val_top1"] = float((probs.argmax(1) == self.val.labels).mean())
        if not all(map(math.isfinite, [train_loss, *scores.values()])):
            raise SlrkitError(
                f"{self.name}: the loss stopped being finite in epoch {number + 1}. "
                f"Lower streams.{self.name}.learning_rate."
            )
        return Epoch(train_loss=train_loss, **scores)


def run_epoch(
    batches: Iterator[Batch],
    gradients: Gradients,
    optimisation: Optimisation,
    after_batch: Callable[[], None] = lambda: None,
) -> float:
    """Update the weights once a batch, and return the mean loss."""
    total: torch.Tensor | float = 0.0
    count = 0
    for views, labels in batches:
        total = total + gradients(views, labels) * len(labels)
        count += len(labels)
        optimisation.optimizer.step()
        if optimisation.schedule:
            optimisation.schedule.step()
        after_batch()
    return float(total) / count


def _status(history: list[Epoch], epochs: int) -> str:
    status = f"epoch {len(history) + 1}/{epochs}"
    if history:
        status += f", loss {history[-1].train_loss:.2f}"
        if history[-1].val_top1 is not None:
            status += f", validation {history[-1].val_top1:.0%}"
    return status
