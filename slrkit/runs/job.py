"""`slrkit.run`: extract, train each stream, fuse, evaluate."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import slrkit
from slrkit import demo
from slrkit.cache import Cache
from slrkit.clips import Clip, Dataset
from slrkit.data.summary import clip_mark, coverage, fingerprint, training_fingerprint
from slrkit.digests import digest, package_digest
from slrkit.errors import InputError, missing_extra
from slrkit.evaluation.calibration import tempered
from slrkit.extraction.plan import Plan
from slrkit.extraction.sources import check_landmarks, with_keypoint_source
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import DEFAULT_TIMEOUT_S, Workers
from slrkit.interfaces.extractor import KeypointExtractor
from slrkit.model_folder import Manifest, write_model
from slrkit.progress import showing, warn_of
from slrkit.recipes.recipe import QUICK, Recipe, load_recipe
from slrkit.recipes.settings import Settings
from slrkit.registry import installed
from slrkit.runs.dataset import SCORED_SPLITS, training_data
from slrkit.runs.estimate import announce_estimate
from slrkit.runs.folder import claimed, clear_results, folder_name, is_sealed, seal
from slrkit.runs.launcher import led, team
from slrkit.runs.machine import Machine, leaders_device
from slrkit.runs.outputs import write_outputs
from slrkit.runs.report.sketches import Sketcher
from slrkit.runs.results import SplitScores, data_metrics
from slrkit.runs.starting_model import StartingModel, starting_model
from slrkit.runs.stored import METRICS, RUN_FORMAT
from slrkit.training.jobs import Outcome, StreamJob
from slrkit.training.tracking import (
    TENSORBOARD,
    announce,
    check_trackers,
    default_trackers,
    tracked,
)
from slrkit.training.trained import TrainedStream

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    """A finished run. `slrkit.load` takes it as it would its folder.

    Attributes:
        metrics: The content of `metrics.json`.
        example: The path of a scored clip, to try the model on.
    """

    folder: Path
    metrics: dict[str, Any] = field(repr=False)
    example: Path

    def __fspath__(self) -> str:
        return str(self.folder)


@led
def run(
    recipe: str | os.PathLike[str],
    *,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    preset: str | None = None,
    seed: int | None = None,
    settings: Settings = (),
    start_from: str | os.PathLike[str] | None = None,
    device: str = "auto",
    ray: str | None = None,
    workers: int | None = None,
    clip_timeout_s: float = DEFAULT_TIMEOUT_S,
    overwrite: bool = False,
    progress: bool = True,
    trackers: Sequence[str] | None = None,
    pictures: bool = False,
) -> RunResult:
    """Train and evaluate a recipe. Repeated after an interruption, it carries on.

    Under torchrun or `accelerate launch`, every process makes the call and gets the result.

    Args:
        recipe: A file, or the name of an installed recipe.
        data: A data set. Without one, the synthetic demo is used, at the quick preset.
        out: The run folder. The default is a free one under `runs/`.
        settings: Changes to the recipe, such as `{"streams.*.epochs": 5}`.
        start_from: A model whose streams, by name, give the starting weights.
        ray: Work on a Ray cluster: its head's HOST:PORT, "auto", or "local" to start one.
        workers: Extraction processes. The default is one a core.
        clip_timeout_s: What a clip's extraction may take, and again for each second of video.
        overwrite: Replace another run's results in `out`.
        progress: Show progress on standard error.
        trackers: accelerate's trackers to log to. The default is TensorBoard, if it is installed.
        pictures: Put video frames behind the report's skeletons. They show people.
    """
    chosen = load_recipe(
        os.fspath(recipe), preset=preset, settings=settings, seed=seed, prefer_quick=data is None
    )
    start = StartingModel()
    if start_from:
        start = starting_model(Path(start_from).expanduser(), chosen.streams)
    check_trackers(trackers or ())
    warn_of(installed().faults, "`slrkit plugins` lists all")
    with showing(progress), _machine(ray, device, Workers(workers, clip_timeout_s)) as machine:
        path = demo.folder() if data is None else Path(data).expanduser()
        job = _Job(chosen, training_data(path, chosen, start), machine, start)
        target = None if out is None else Path(out).expanduser()
        with claimed(target, name=job.name, run_id=job.run_id, overwrite=overwrite) as folder:
            return job.run_in(folder, trackers=trackers, pictures=pictures)


def _machine(ray: str | None, device: str, workers: Workers) -> AbstractContextManager[Machine]:
    if ray is None:
        return nullcontext(Machine(leaders_device(device, team()), workers))
    if team().size > 1:
        raise InputError("Ray starts its own processes: use --ray without a launcher.")
    if not find_spec("ray"):
        raise missing_extra("ray", "--ray")
    from slrkit.runs.cluster import cluster

    return cluster(ray, device, workers)


class _Job:
    """One run. Building it makes every check that needs no long work."""

    def __init__(
        self, recipe: Recipe, dataset: Dataset, machine: Machine, start: StartingModel
    ) -> None:
        features = with_keypoint_source(recipe.features, dataset.clips)
        check_landmarks(features, recipe.streams, dataset.clips)
        self.recipe, self.dataset = replace(recipe, features=features), dataset
        self.machine, header, device = machine, recipe.header, machine.device
        self.seen_before, starts = start.seen_clips, start.streams
        self.keypoints = {
            name: part.use
            for name, part in features.items()
            if isinstance(part.component, KeypointExtractor)
        }
        self.caveat = _caveat(header.preset, dataset)
        if self.caveat:
            logger.warning("%s", self.caveat)
        processes = f", {team().size} processes" * (team().size > 1)
        sources = ", ".join(dict.fromkeys(self.keypoints.values())) or "none"
        logger.info("Keypoints: %s. Device: %s%s.", sources, machine.description, processes)
        stored = (part.component for name, part in features.items() if name in self.keypoints)
        if not (dataset.synthetic or all(getattr(source, "tracks", True) for source in stored)):
            logger.info(_STORED_KEYPOINTS_ADVICE)
        plan = Plan(features, header.video, device)
        for name, part in recipe.streams.items():
            if name not in starts:
                part.component.setup()
        recipe.fusion.component.setup()
        self.store = FeatureStore(plan, dataset.clips, Cache())
        if self.store.lacking(dataset.clips):
            plan.setup()
        else:
            plan.video.setup()
        self.streams = {
            name: StreamJob(name, part, dataset, self.store, header.seed, device, starts.get(name))
            for name, part in recipe.streams.items()
        }
        self.run_id = digest(
            self.recipe.to_document(),
            self.recipe.fusion.digest(),
            [job.key for job in self.streams.values()],
            [fingerprint(dataset), self.store.keys],
        )

    @property
    def name(self) -> str:
        header = self.recipe.header
        suffix = "-demo" if self.dataset.synthetic else "-quick" * (header.preset == QUICK)
        return folder_name(header.name) + suffix

    def run_in(self, folder: Path, *, trackers: Sequence[str] | None, pictures: bool) -> RunResult:
        """Do what is left of the run. Clips that failed before are tried again."""
        inputs = partial(self._inputs, trackers, pictures)
        if not is_sealed(folder, inputs()):
            self._extract()
        held_out = self.store.usable(c for c in self.dataset.clips if c.split in SCORED_SPLITS)
        if is_sealed(folder, inputs()):
            logger.info("%s has this run's results already.", folder)
            metrics = json.loads((folder / METRICS).read_bytes())
        else:
            outcomes = self._train(held_out, folder, trackers)
            metrics = self._finish(folder, outcomes, pictures)
            seal(folder, inputs())
        failed = {entry["clip"] for entry in metrics["failed"]}
        split = next(iter(metrics["splits"]))
        example = next(c for c in held_out if c.split == split and c.id not in failed)
        return RunResult(folder, metrics, example.path)

    def _inputs(self, trackers: Sequence[str] | None, pictures: bool) -> str:
        """Digest all that shapes the run's files, given the clips that have failed so far."""
        data = self.dataset
        return digest(
            [self.run_id, package_digest(Path(slrkit.__file__).parent), self._versions()],
            [data.name, data.notes, data.problems, coverage(data), [c.signer for c in data.clips]],
            [self.store.failures, pictures, trackers, find_spec(TENSORBOARD) is not None],
        )

    def _extract(self) -> None:
        workers = self.machine.workers_for(list(self.recipe.features.values()))
        if not self.dataset.synthetic:
            advice = "" if self.recipe.header.preset == QUICK else _LONG_RUN_ADVICE
            announce_estimate(list(self.streams.values()), workers, self.machine, advice=advice)
        self.store.fill(self.dataset.clips, workers)
        failures = self.store.failures
        if len(self.store.usable(self.dataset.split("train"))) < 2:
            clip, cause = next(iter(sorted(failures.items())))
            raise InputError(f"{len(failures):,} clips failed, too many to train. {clip}: {cause}.")
        lines = [f"{clip} is left out: {cause}." for clip, cause in sorted(failures.items())]
        warn_of(lines, "the report lists all")

    def _train(
        self, held_out: list[Clip], folder: Path, trackers: Sequence[str] | None
    ) -> dict[str, Outcome]:
        trackers = default_trackers() if trackers is None else trackers
        work = partial(StreamJob.outcome, clips=held_out, team=team())
        coming, outcomes = self.machine.each(work, list(self.streams.values())), {}
        for name in self.streams:
            with tracked(trackers, folder, name):
                outcomes[name] = next(coming)
                announce(outcomes[name].trained.training.history)
        return outcomes

    def _finish(self, folder: Path, outcomes: dict[str, Outcome], pictures: bool) -> dict[str, Any]:
        """Fuse the streams' scores, write the results and return the metrics."""
        dataset = self.dataset
        trained = {name: outcome.trained for name, outcome in outcomes.items()}
        scores = {name: outcomes.pop(name).scores for name in trained}
        failures = dict(self.store.failures)
        for name, stream in trained.items():
            failures |= stream.training.failures | scores[name].failures
        joined = {split: SplitScores.join(scores, dataset, split) for split in SCORED_SPLITS}
        del scores  # With thousands of glosses, each copy takes hundreds of MB.
        fusion = joined["val"].fit(self.recipe.fusion.component)
        splits: dict[str, SplitScores] = {name: s for name, s in joined.items() if s.clips}
        if not splits:
            clip, cause = next(iter(sorted(failures.items())))
            raise InputError(f"every validation and test clip failed. {clip}: {cause}.")
        temperature = joined["val"].temperature(fusion)
        fused = {name: tempered(fusion.fuse(s.streams), temperature) for name, s in splits.items()}
        measured = {name: split.metrics(fused[name], dataset) for name, split in splits.items()}
        metrics = self._metrics(measured, trained, failures)
        fitted = replace(self.recipe, fusion=replace(self.recipe.fusion, component=fusion))
        seen = self.store.usable(clip for clip in dataset.clips if clip.split != "test")
        manifest = Manifest(
            glosses=dataset.glosses,
            recipe=fitted.to_document(),
            views={name: stream.view for name, stream in trained.items()},
            temperature=temperature,
            versions=metrics["versions"],
            caveat=self.caveat,
            data_fingerprint=training_fingerprint(dataset),
            seen_clips=" ".join(sorted(self.seen_before.union(map(clip_mark, seen)))),
        )
        clear_results(folder)
        weights = {name: stream.weights for name, stream in trained.items()}
        write_model(folder / "model", manifest, weights)
        write_outputs(
            folder,
            recipe=self.recipe,
            glosses=dataset.glosses,
            splits=splits,
            fused=fused,
            metrics=metrics,
            sketcher=Sketcher(self.store, dataset, pictures=pictures),
        )
        return metrics

    def _versions(self) -> dict[str, str]:
        offers = [installed().offer(part.kind, part.use) for part in self.recipe.parts()]
        return {"slrkit": slrkit.__version__} | {o.provider: o.version for o in offers}

    def _metrics(
        self,
        splits: dict[str, Any],
        trained: Mapping[str, TrainedStream],
        failures: Mapping[str, str],
    ) -> dict[str, Any]:
        header, dataset = self.recipe.header, self.dataset
        metrics = {
            "format": RUN_FORMAT,
            "run_id": self.run_id,
            "recipe": header.name,
            "preset": header.preset,
            "caveat": self.caveat,
            "seed": header.seed,
            "data": data_metrics(dataset),
            "notes": list(dataset.notes),
            "keypoints": self.keypoints,
            "fusion": self.recipe.fusion.use,
            "splits": splits,
            "failed": [
                {"clip": clip.id, "split": clip.split, "error": failures[clip.id]}
                for clip in dataset.clips
                if clip.id in failures
            ],
            "problems": [asdict(p) | {"clips": list(p.clips)} for p in dataset.problems],
            "versions": self._versions(),
            "training": {
                name: {"origin": job.origin}
                | trained[name].training.model_dump(exclude={"failures"})
                for name, job in self.streams.items()
            },
        }
        as_published = header.data.glosses is None and header.data.split == "auto"
        if as_published and header.preset != QUICK and dataset.name in header.published:
            metrics["published_top1"] = header.published[dataset.name]
        return metrics


_LONG_RUN_ADVICE = "That is long: for a CPU, try `lite` or a quick preset. Ctrl-C loses no work."
_STORED_KEYPOINTS_ADVICE = (
    "The model will need such keypoint files for new clips too. For one that takes bare videos, "
    "add --set features.keypoints.use=holistic."
)


def _caveat(preset: str, dataset: Dataset) -> str:
    sentences = {
        "Synthetic demo data: no measure of accuracy on real signing.": dataset.synthetic,
        "Reduced preset (quick): not the paper's settings.": preset == QUICK,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
