"""Shuffled, augmented batches that depend only on the seed, the epoch and the clips."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import loky
import numpy as np
import torch

from slrkit.interfaces.stream import Stream
from slrkit.training.examples import Examples
from slrkit.training.team import ALONE, Team

Batch = tuple[torch.Tensor, torch.Tensor]

_MAX_LOADER_THREADS = 12
# Views smaller than this are made mostly by Python code, where more threads only queue.
_THREADED_VIEW_BYTES = 1 << 20


def batches_per_epoch(stream: Stream, num_clips: int) -> int:
    return -(-num_clips // stream.batch_size)


def batches_of(stream: Stream, order: np.ndarray) -> list[np.ndarray]:
    """Cut an epoch into batches whose sizes differ by one at most, as batch norm needs."""
    return np.array_split(order, batches_per_epoch(stream, len(order)))


def training_batches(
    stream: Stream,
    examples: Examples,
    *,
    seed: int,
    epochs: Iterable[int],
    device: torch.device,
    team: Team = ALONE,
) -> Generator[Batch, None, None]:
    """Yield (views, labels) for the epochs in turn: this process's share of each batch."""

    def make(epoch: int, number: int, places: np.ndarray) -> Batch:
        if not len(places):
            return torch.empty(0), torch.empty(0, dtype=torch.long)
        rng = np.random.default_rng([seed, epoch, 1 + number, team.rank])
        views = [stream.train_view(examples[place], rng) for place in places]
        pinned = device.type == "cuda"
        dtype = torch.from_numpy(np.empty(0, views[0].dtype)).dtype
        batch = torch.empty((len(views), *views[0].shape), dtype=dtype, pin_memory=pinned)
        np.stack(views, out=batch.numpy())
        labels = torch.from_numpy(examples.labels[places])
        return batch, labels.pin_memory() if pinned else labels

    orders = ((e, np.random.default_rng([seed, e]).permutation(len(examples))) for e in epochs)
    jobs = (
        (epoch, number, team.share(places))
        for epoch, order in orders
        for number, places in enumerate(batches_of(stream, order))
    )
    if device.type == "cpu":
        # The network already has every core.
        yield from (make(*job) for job in jobs)
        return
    large = stream.train_view(examples[0], np.random.default_rng(0)).nbytes > _THREADED_VIEW_BYTES
    threads = min(loky.cpu_count(), _MAX_LOADER_THREADS) if large else 1
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[Batch]] = deque()
        for job in jobs:
            ahead.append(pool.submit(make, *job))
            if len(ahead) > threads + 2:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
