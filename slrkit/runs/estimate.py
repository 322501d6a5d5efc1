"""Estimates a run's time and disk space from a few clips, before the long work."""

import logging
import shutil
from collections.abc import Sequence

import numpy as np
import torch

from slrkit.clips import Clip
from slrkit.errors import ClipError, InputError
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.progress import duration, file_size
from slrkit.training.jobs import StreamJob
from slrkit.training.sizing import seconds_per_clip
from slrkit.training.trained import seeded

logger = logging.getLogger(__name__)

_LONG_S = 2 * 3600
_SAMPLES_PER_WORKER = 2
# Scoring a clip takes about this share of the time of training on it.
_SCORING_SHARE = 1 / 3


def announce_estimate(
    jobs: Sequence[StreamJob], store: FeatureStore, workers: Workers, *, advice: str
) -> None:
    """Log the estimate, with `advice` if it is long. Stop if the disk is too small.

    The sampled clips' features stay in the cache, so little of this work is extra.
    """
    clips = jobs[0].dataset.clips
    extracting_s, disk_bytes = _extraction_cost(store, clips, workers)
    untrained = [job for job in jobs if not job.is_cached]
    training_s = sum(_training_seconds(job) for job in untrained)
    if not untrained and not disk_bytes:
        return
    total_s = extracting_s + training_s
    logger.info(
        "Estimate: roughly %s (%s extracting, %s training) and %s of cache in %s.%s",
        *(duration(total_s), duration(extracting_s), duration(training_s), file_size(disk_bytes)),
        *(store.cache.root, f" {advice}" if total_s > _LONG_S and advice else ""),
    )
    store.cache.root.mkdir(parents=True, exist_ok=True)
    if disk_bytes > (free := shutil.disk_usage(store.cache.root).free):
        raise InputError(
            f"the features need about {file_size(disk_bytes)}, but {store.cache.root} has "
            f"{file_size(free)} free. Point SLRKIT_CACHE at a larger disk, "
            "or run `slrkit cache prune`."
        )


def _extraction_cost(
    store: FeatureStore, clips: Sequence[Clip], workers: Workers
) -> tuple[float, float]:
    lacking = store.lacking(clips)
    if not lacking:
        return 0.0, 0.0
    sample = lacking[:: max(1, len(lacking) // (_SAMPLES_PER_WORKER * workers.size))]
    seconds = store.fill(sample, workers)
    sizes = [store.size_bytes(clip, store.plan.steps) for clip in store.usable(sample)]
    left = len(lacking) - len(sample)
    return seconds * left, float(np.mean(sizes or [0])) * left


def _training_seconds(job: StreamJob) -> float:
    stream, store, train = job.part.component, job.store, job.dataset.split("train")
    for clip in store.usable(job.dataset.clips):
        if store.lacking([clip]):
            continue
        try:
            prepared = stream.prepare(store.load(clip, stream.inputs()))
        except ClipError:
            continue
        device = torch.device(job.device)
        view = torch.tensor(stream.train_view(prepared, np.random.default_rng(0)))
        with seeded(0, device):
            network = stream.build(len(job.dataset.glosses), stream.test_view(prepared))
            clip_s = seconds_per_clip(stream, network.to(device), view, device)
        clips_per_epoch = len(train) + _SCORING_SHARE * len(job.dataset.split("val"))
        return clip_s * clips_per_epoch * stream.epochs_for(len(train))
    return 0.0
