"""Estimates a run's time and disk space from a few clips, before the long work."""

import logging
import shutil
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from slrkit.clips import Clip
from slrkit.errors import ClipError, InputError
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.progress import duration, file_size
from slrkit.runs.machine import Machine
from slrkit.training.jobs import StreamJob
from slrkit.training.sizing import seconds_per_clip
from slrkit.training.trained import seeded

logger = logging.getLogger(__name__)

_LONG_S = 2 * 3600
_SAMPLES_PER_WORKER = 2
# Scoring a clip takes about this share of the time of training on it.
_SCORING_SHARE = 1 / 3
# A checkpoint has the weights, the best weights and Adam's two moments, and is there twice while
# it is replaced.
_CHECKPOINT_COPIES = 8


class _Cost(NamedTuple):
    seconds: float = 0.0
    size_bytes: float = 0.0


def announce_estimate(
    jobs: Sequence[StreamJob], workers: Workers, machine: Machine, *, advice: str
) -> None:
    """Log the estimate, with `advice` if it is long. Stop if the disk is too small.

    The sampled clips' features stay in the cache, so little of this work is extra.
    """
    store = jobs[0].store
    extracting = _extraction_cost(store, jobs[0].dataset.clips, workers)
    untrained = [job for job in jobs if not job.is_cached]
    if not untrained and not extracting.size_bytes:
        return
    costs = list(machine.each(_training_cost, untrained))
    torch.cuda.empty_cache()  # The extraction's workers need the GPU's memory next.
    seconds, sizes = [c.seconds for c in costs], sorted(c.size_bytes for c in costs)
    at_once = machine.streams_at_once
    training_s = max([sum(seconds) / at_once, *seconds])
    disk_bytes = extracting.size_bytes + sum(sizes) + _CHECKPOINT_COPIES * sum(sizes[-at_once:])
    total_s = extracting.seconds + training_s
    logger.info(
        "Estimate: roughly %s (%s extracting, %s training) and %s of cache in %s.%s",
        *map(duration, (total_s, extracting.seconds, training_s)),
        file_size(disk_bytes),
        store.cache.root,
        f" {advice}" if total_s > _LONG_S and advice else "",
    )
    store.cache.root.mkdir(parents=True, exist_ok=True)
    if disk_bytes > (free := shutil.disk_usage(store.cache.root).free):
        raise InputError(
            f"the features and checkpoints need about {file_size(disk_bytes)}, but "
            f"{store.cache.root} has {file_size(free)} free. Point SLRKIT_CACHE at a larger disk, "
            "or run `slrkit cache prune`."
        )


def _extraction_cost(store: FeatureStore, clips: Sequence[Clip], workers: Workers) -> _Cost:
    lacking = store.lacking(clips)
    if not lacking:
        return _Cost()
    sample = lacking[:: max(1, len(lacking) // (_SAMPLES_PER_WORKER * workers.size))]
    # Features that an earlier recipe left in the cache take no more room.
    absent = {clip.id: store.absent(clip) for clip in sample}
    seconds = store.fill(sample, workers)
    sizes = [store.size_bytes(clip, absent[clip.id]) for clip in store.usable(sample)]
    left = len(lacking) - len(sample)
    return _Cost(seconds * left, float(np.mean(sizes or [0])) * left)


def _training_cost(job: StreamJob) -> _Cost:
    """Measure the time of the whole training, and the size of the weights."""
    stream, store, train = job.part.component, job.store, job.dataset.split("train")
    for clip in store.usable(job.dataset.clips):
        if store.absent(clip):
            continue
        try:
            prepared = stream.prepare(store.load(clip, stream.inputs()))
        except ClipError:
            continue
        device = torch.device(job.device)
        view = torch.tensor(stream.train_view(prepared, np.random.default_rng(0)))
        with seeded(0, device):
            network = stream.build(len(job.dataset.glosses), stream.test_view(prepared))
            try:
                clip_s = seconds_per_clip(stream, network.to(device), view, device)
            except torch.OutOfMemoryError:
                # Others may be using the GPU. The training itself then splits its batches.
                logger.warning("%s: too little memory is free to time its training.", job.name)
                clip_s = 0.0
        clips_per_epoch = len(train) + _SCORING_SHARE * len(job.dataset.split("val"))
        size_bytes = sum(tensor.nbytes for tensor in network.state_dict().values())
        return _Cost(clip_s * clips_per_epoch * stream.epochs_for(len(train)), size_bytes)
    return _Cost()
