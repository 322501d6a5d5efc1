"""A data set's features, in the cache."""

from collections.abc import Iterable, Sequence
from functools import partial
from statistics import median_low

from slrkit import progress
from slrkit.cache import Cache
from slrkit.clips import Clip
from slrkit.errors import ClipError
from slrkit.extraction.plan import Keys, Plan
from slrkit.extraction.workers import Workers
from slrkit.features.base import Feature


class FeatureStore:
    """Extracts what the cache lacks, and reads features back by clip.

    Attributes:
        keys: Each clip's feature keys, by clip id.
        failures: Why a clip has no features, by clip id.
    """

    def __init__(self, plan: Plan, clips: Iterable[Clip], cache: Cache) -> None:
        self.plan, self.cache = plan, cache
        self.keys: dict[str, Keys] = {}
        self.failures: dict[str, str] = {}
        for clip in clips:
            try:
                self.keys[clip.id] = plan.keys(clip)
            except ClipError as error:
                self.failures[clip.id] = str(error)
            except OSError as error:
                self.failures[clip.id] = f"it can't be read: {error.strerror}"

    def usable(self, clips: Iterable[Clip]) -> list[Clip]:
        """Keep the clips that have not failed."""
        return [clip for clip in clips if clip.id not in self.failures]

    def lacking(self, clips: Iterable[Clip], plan: Plan | None = None) -> list[Clip]:
        """Keep the usable clips of which some feature is still to be made."""
        return [clip for clip in self.usable(clips) if self.absent(clip, plan)]

    def absent(self, clip: Clip, plan: Plan | None = None) -> list[str]:
        """Name a clip's features that are still to be made."""
        keys, names = self.keys[clip.id], (plan or self.plan).steps
        return [name for name in names if not self.cache.holds("features", keys[name])]

    def fill(self, clips: Sequence[Clip], workers: Workers) -> float:
        """Extract the clips' missing features. A clip that fails is noted in `failures`.

        Return the seconds that one more clip would add, going by the median clip.
        """
        on_cpu = self.plan.without_accelerated()
        if self.plan.device == "cpu" or len(on_cpu.steps) == len(self.plan.steps):
            return self._fill(self.plan, clips, workers, "Extracting")
        seconds = self._fill(on_cpu, clips, workers, "Extracting")
        return seconds + self._fill(self.plan, clips, workers.on_gpu(), "Extracting on the GPU")

    def load(self, clip: Clip, names: Iterable[str]) -> dict[str, Feature]:
        return self.plan.load(names, self.keys[clip.id], self.cache)

    def size_bytes(self, clip: Clip, names: Iterable[str]) -> int:
        return sum(self.cache.path("features", self.keys[clip.id][n]).stat().st_size for n in names)

    def _fill(self, plan: Plan, clips: Sequence[Clip], workers: Workers, title: str) -> float:
        jobs = [(clip, self.keys[clip.id]) for clip in self.lacking(clips, plan)]
        if not jobs:
            return 0.0
        seconds = []
        with progress.task(title, len(jobs)) as advance:
            for place, outcome in workers.map(partial(plan.fill, cache=self.cache), jobs):
                if isinstance(outcome, ClipError):
                    self.failures[jobs[place][0].id] = str(outcome)
                else:
                    seconds.append(outcome)
                advance()
        return median_low(seconds or [0.0]) / workers.size
