"""The one training loop, for every stream and device."""

import gc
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
from torch import nn

from slrkit import progress
from slrkit.devices import torch_threads
from slrkit.errors import SlrkitError
from slrkit.interfaces.stream import Optimisation, Stream
from slrkit.networks.precision import mixed_precision
from slrkit.training.batches import Batch, batches_of, batches_per_epoch, training_batches
from slrkit.training.embeddings import note_means
from slrkit.training.examples import Examples
from slrkit.training.gradients import Gradients, TeamGradients
from slrkit.training.scoring import score_views
from slrkit.training.sizing import clips_that_fit
from slrkit.training.state import TrainingState
from slrkit.training.team import ALONE, LaunchedTeam, Team
from slrkit.training.tracking import announce
from slrkit.training.trained import Epoch, TrainedStream, Training, ViewSpec, arrays_of, seeded
from slrkit.training.warm_start import WarmStart

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trainer:
    """Trains one stream. It never sees a test clip.

    Attributes:
        checkpoint: Where the state is saved after an epoch, and resumed from.
        team: The processes that each train on a share of every batch. All call `fit`.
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
    team: Team = ALONE

    def fit(self) -> TrainedStream:
        """Train to the last epoch, with batches in pieces if the device runs out of memory."""
        limit = self.stream.batch_size
        while True:
            try:
                with self.team.in_step(), self._device_settings():
                    return self._fit(limit)
            except torch.OutOfMemoryError as error:
                if limit == 1:
                    raise SlrkitError(
                        f"{self.name}: one clip doesn't fit in the memory of {self.device}. Lower "
                        "the stream's frames or size, or use --device cpu. Finished work is kept."
                    ) from error
                limit = -(-limit // 2)
            gc.collect()  # The error's traceback holds the failed attempt's tensors.

    def _fit(self, limit: int) -> TrainedStream:
        stream, team = self.stream, self.team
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
        self._resume(state)
        gradients = self._gradients(network, limit)
        epochs = range(len(state.history), total)
        batches = training_batches(
            stream, self.train, seed=self.seed, epochs=epochs, device=self.device, team=team
        )
        bar = progress.task(f"Training {self.name}", steps * epochs.stop, done=steps * epochs.start)
        with closing(batches), bar as advance:
            for number in epochs:
                status = _status(state.history, total)
                network.train()
                shares = islice(batches, steps)
                with seeded(self._epoch_seed(number), self.device):
                    loss = run_epoch(shares, gradients, optimisation, partial(advance, status))
                if team.size > 1:
                    loss = self._agreed(network, loss)
                epoch = self._validated(network, loss, number)
                if optimisation.plateau:
                    optimisation.plateau.step(loss if epoch.val_loss is None else epoch.val_loss)
                state.record(epoch, keep_best=stream.keep == "best")
                if team.leads:
                    state.save_if_due()
                announce(state.history)
        network.load_state_dict(state.kept_weights())
        if team.leads:
            note_means(network, stream, self.train)
        training = Training(
            clips=len(self.train),
            history=state.history,
            kept_epoch=state.kept_epoch,
            seconds=state.seconds,
            device=self.device.type,
            processes=team.size,
            failures=self.train.failures,
        )
        return TrainedStream(arrays_of(network.state_dict()), view, training)

    def _resume(self, state: TrainingState) -> None:
        if self.team.leads:
            state.resume()
        if self.team.size > 1:
            content = self.team.from_leader(state.to_bytes)
            if not self.team.leads:
                state.take_bytes(content)

    def _epoch_seed(self, number: int) -> int:
        return self.seed * 100_003 + 1 + number + self.team.rank * 1_000_000_007

    def _agreed(self, network: nn.Module, loss: float) -> float:
        """Give all the leader's batch norm statistics, and return the mean loss of all shares."""
        buffers = list(network.buffers())
        leaders = self.team.from_leader(lambda: [buffer.cpu() for buffer in buffers])
        for buffer, value in zip(buffers, leaders, strict=True):
            buffer.copy_(value)
        batches = batches_of(self.stream, np.arange(len(self.train)))
        clips = sum(len(self.team.share(batch)) for batch in batches)
        return sum(self.team.gather(loss * clips)) / len(self.train)

    def _device_settings(self) -> ExitStack:
        stack = ExitStack()
        if self.device.type == "cuda":
            stack.enter_context(torch.cuda.device(self.device))
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, benchmark=True))
        stack.enter_context(torch_threads(several=self.stream.threaded))
        stack.enter_context(seeded(self.seed, self.device))
        return stack

    def _gradients(self, network: nn.Module, limit: int) -> Gradients:
        view = self.stream.train_view(self.train[0], np.random.default_rng(0))
        limit = min(limit, clips_that_fit(self.stream, network, torch.tensor(view), self.device))
        largest = np.arange(min(self.stream.batch_size, len(self.train)))
        if limit < len(self.team.share(largest)):
            logger.warning(
                "%s: a batch of %d doesn't fit in memory, so its gradient is summed over "
                "%d clips at a time.",
                *(self.name, self.stream.batch_size, limit),
            )
        if isinstance(self.team, LaunchedTeam):
            return TeamGradients(self.stream, network, self.team, clips_at_once=limit)
        return Gradients(self.stream, network, clips_at_once=limit)

    def _validated(self, network: nn.Module, train_loss: float, number: int) -> Epoch:
        scores = {}
        if len(self.val):
            own = self._scored(network, self.team.share(np.arange(len(self.val))))
            right, hits = map(np.concatenate, zip(*self.team.gather(own), strict=True))
            scores["val_loss"] = float(-np.log(np.maximum(right, 1e-30)).mean())
            scores["val_top1"] = float(hits.mean())
        if not all(map(math.isfinite, [train_loss, *scores.values()])):
            raise SlrkitError(
                f"{self.name}: the loss stopped being finite in epoch {number + 1}. "
                f"Lower streams.{self.name}.learning_rate."
            )
        return Epoch(train_loss=train_loss, **scores)

    def _scored(self, network: nn.Module, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the probability of each validation clip's gloss, and whether that is the best."""
        if not len(places):
            return np.empty(0, np.float32), np.empty(0, bool)
        views = (self.stream.test_view(self.val[place]) for place in places)
        with mixed_precision(self.device, self.stream.precision):
            probs = score_views(network, views)
        labels = self.val.labels[places]
        return probs[np.arange(len(probs)), labels], probs.argmax(1) == labels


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
    return float(total) / max(count, 1)


def _status(history: list[Epoch], epochs: int) -> str:
    status = f"epoch {len(history) + 1}/{epochs}"
    if history:
        status += f", loss {history[-1].train_loss:.2f}"
        if history[-1].val_top1 is not None:
            status += f", validation {history[-1].val_top1:.0%}"
    return status
