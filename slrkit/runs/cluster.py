"""A run's long work as Ray tasks. Their results reach the run through the shared cache."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import ray
import torch
from ray import cloudpickle

from slrkit.devices import check_device_name
from slrkit.errors import ClipError, InputError, SlrkitError
from slrkit.extraction.workers import WORKERS_PER_GPU, Workers
from slrkit.recipes.parts import Part
from slrkit.runs.cluster_site import Site, extract_group, run_task
from slrkit.runs.cluster_start import connection
from slrkit.runs.machine import Machine
from slrkit.training.jobs import StreamJob
from slrkit.wording import count

_T = TypeVar("_T")

# Ray repeats a task whose node or process was lost. The repeat finds earlier work in the cache.
_RETRIES = 5
# A task starts a process and loads its models, so it takes many clips, but leaves work for others.
_LEAST_CLIPS, _MOST_CLIPS, _TASKS_PER_WORKER = 2, 64, 3

_cpu_task = ray.remote(max_retries=_RETRIES)(run_task)
# A process that Ray reused would keep its first GPU, and that GPU's memory.
_gpu_task = ray.remote(max_retries=_RETRIES, max_calls=1)(run_task)


@contextmanager
def cluster(address: str, device: str, workers: Workers) -> Iterator["Cluster"]:
    """Connect to Ray, or start it. The device is one of the cluster's, not of this machine."""
    if check_device_name(device) not in ("auto", "cpu", "cuda"):
        raise InputError(f"on Ray, the device is auto, cpu or cuda, not {device}.")
    # Ray prints its own notices, and standard output is for results.
    with redirect_stdout(sys.stderr), connection(address):
        if not _nodes():
            raise InputError(f"the Ray cluster at {address} has no node with CPUs to work on.")
        if device == "cuda" and not _nodes("GPU"):
            raise InputError(f"the Ray cluster at {address} has no GPU. Use --device cpu.")
        # Ray shows a task only the GPU that it was given.
        chosen = "cuda:0" if device != "cpu" and _nodes("GPU") else "cpu"
        yield Cluster(chosen, workers)


@dataclass(frozen=True)
class Cluster(Machine):
    """Extracts on every node, and trains each stream on a GPU, or some cores, of its own."""

    @property
    def description(self) -> str:
        counts = (count(_total(kind), kind) for kind in ("CPU", "GPU") if _total(kind))
        return f"{self.device.partition(':')[0]}, on Ray ({', '.join(counts)})"

    @property
    def streams_at_once(self) -> int:
        return len(_nodes()) if self.device == "cpu" else _total("GPU")

    def workers_for(self, extractors: Sequence[Part]) -> Workers:
        return _ClusterWorkers(self.workers.count, self.workers.timeout_s, site=Site.of(extractors))

    def each(self, work: Callable[[StreamJob], _T], jobs: Sequence[StreamJob]) -> Iterator[_T]:
        if self.device == "cpu":
            untrained = max(1, sum(not job.is_cached for job in jobs))
            each_node = -(-untrained // len(_nodes()))
            gpus, cpus = 0, min(node["CPU"] for node in _nodes()) // each_node
        else:
            gpus, cpus = 1, min(node["CPU"] // node["GPU"] for node in _nodes("GPU"))
        threads = max(1, int(cpus))
        tasks = [
            _submit(Site.of([job.part]), partial(_with_threads, threads, work, job), threads, gpus)
            for job in jobs
        ]
        with _cancelling(tasks):
            yield from map(_result, tasks)


@dataclass(frozen=True)
class _ClusterWorkers(Workers):
    """Each task runs its clips in a worker process, so a crash or a hang still costs one clip."""

    site: Site = field(kw_only=True)
    gpu_share: float = 0

    @property
    def size(self) -> int:
        limits = self.count, _total("CPU"), self.gpu_share and _total("GPU") * WORKERS_PER_GPU
        return int(min(filter(None, limits), default=1))

    def on_gpu(self) -> "_ClusterWorkers":
        # Rounded down, so that the shares of one GPU never add up to more than 1.
        return replace(self, gpu_share=100 // WORKERS_PER_GPU / 100)

    def map(
        self, function: Callable[..., _T], jobs: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, _T | ClipError]]:
        length = max(_LEAST_CLIPS, min(_MOST_CLIPS, len(jobs) // (self.size * _TASKS_PER_WORKER)))
        starts = list(range(0, len(jobs), length))[::-1]
        worker = Workers(1, self.timeout_s, threads=1)
        running: dict[ray.ObjectRef, int] = {}
        with _cancelling(running):
            while starts or running:
                while starts and len(running) < (self.count or len(jobs)):
                    group = jobs[(start := starts.pop()) : start + length]
                    site = self.site.reading([job[0].path for job in group])
                    work = partial(extract_group, worker, function, group)
                    running[_submit(site, work, 1, self.gpu_share)] = start
                [task], _ = ray.wait(list(running))
                start = running.pop(task)
                yield from ((start + place, outcome) for place, outcome in _result(task))


def _with_threads(cores: int, work: Callable[[StreamJob], _T], job: StreamJob) -> _T:
    # A reused process imported torch for an earlier task, with that task's number of cores.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    torch.set_num_threads(int(limit) if limit.isdigit() else cores)
    return work(job)


def _submit(site: Site, work: Callable[[], Any], cpus: int, gpus: float) -> ray.ObjectRef:
    task = _gpu_task if gpus else _cpu_task
    # The work stays packed until the node has loaded the plug-in files that it refers to.
    return task.options(num_cpus=cpus, num_gpus=gpus).remote(site, cloudpickle.dumps(work))


def _result(task: ray.ObjectRef) -> Any:
    try:
        result, error = ray.get(task)
    except ray.exceptions.RayTaskError:
        raise
    except ray.exceptions.RayError as lost:
        raise SlrkitError(
            f"Ray could not finish a task. The same command carries on from here. {lost}"
        ) from lost
    if error:
        raise error
    return result


@contextmanager
def _cancelling(tasks: Iterable[ray.ObjectRef]) -> Iterator[None]:
    """Leave no task at work on the cluster if the run stops."""
    try:
        yield
    except (Exception, KeyboardInterrupt):
        for task in tasks:
            ray.cancel(task, force=True)
        raise


def _nodes(resource: str = "CPU") -> list[dict[str, float]]:
    """List the resources of each living node that has CPUs and this resource."""
    living = (node["Resources"] for node in ray.nodes() if node["Alive"])
    return [has for has in living if has.get("CPU") and has.get(resource)]


def _total(resource: str) -> int:
    return int(sum(node[resource] for node in _nodes(resource)))
