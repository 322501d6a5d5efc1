"""Claims a run folder, so that no run overwrites another's results."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from slrkit.digests import content_digest, digest
from slrkit.errors import InputError
from slrkit.model_folder import remove_model
from slrkit.runs.stored import METRICS, SCORES
from slrkit.storage import write_file

_FILES = (METRICS, "predictions.csv", "report.html", "recipe.yaml", SCORES)
_RESULTS = (*_FILES, "model")
# Marks a folder as a run's before it has results, and holds their seal afterwards.
_LOCK = ".slrkit-run"


@contextmanager
def claimed(out: Path | None, *, name: str, run_id: str, overwrite: bool) -> Iterator[Path]:
    """Hold a folder for this run: `out`, or else the first free one of runs/NAME, runs/NAME-2…

    A folder is free if it has no results, or has those of the same `run_id`.
    """
    numbered = (Path("runs", name if n == 1 else f"{name}-{n}") for n in count(1))
    for folder in [out] if out else numbered:
        if folder.exists() and not folder.is_dir():
            obstacle = "is a file, not a folder"
        elif not (obstacle := _obstacle(folder, run_id, overwrite=overwrite and bool(out))):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                lock = _lock(folder)
            except Timeout:
                obstacle = "is in use by another run. Wait for it, or choose another --out"
            else:
                try:
                    yield folder
                finally:
                    lock.release()
                return
    raise InputError(f"{out} {obstacle}.")


def folder_name(recipe: str) -> str:
    """Make a recipe's name safe as a folder's."""
    return re.sub(r"[^\w-]+", "-", recipe)[:60]


def clear_everything(folder: Path) -> None:
    """Remove all of a run's files, for a series that takes its folder over."""
    clear_results(folder)
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)


def clear_results(folder: Path) -> None:
    """Remove earlier results. `metrics.json` is written last, so it marks a complete run."""
    (folder / METRICS).unlink(missing_ok=True)
    remove_model(folder / "model")


def seal(folder: Path, inputs: str) -> None:
    """Note that the folder's results, as they are now, came from these inputs."""
    write_file(folder / _LOCK, _seal_of(folder, inputs))


def is_sealed(folder: Path, inputs: str) -> bool:
    """Say whether the folder has the results of these inputs, with no file lost or changed."""
    noted = (folder / _LOCK).read_bytes()
    return bool(noted) and noted == _seal_of(folder, inputs).encode()


def _seal_of(folder: Path, inputs: str) -> str:
    paths = (folder / name for name in _RESULTS)
    logs = sorted(path.relative_to(folder).as_posix() for path in folder.glob("logs/*/*"))
    return digest(inputs, [path.exists() and content_digest(path) for path in paths], logs)


def _lock(folder: Path) -> BaseFileLock:
    lock = FileLock(folder / f"{_LOCK}.lock", blocking=False)
    lock.acquire()
    (folder / _LOCK).touch()
    return lock


def _obstacle(folder: Path, run_id: str, *, overwrite: bool) -> str:
    present = [name for name in _RESULTS if (folder / name).exists()]
    if overwrite or not present:
        return ""
    if METRICS not in present and (folder / _LOCK).exists():
        return ""
    try:
        if json.loads((folder / METRICS).read_bytes())["run_id"] == run_id:
            return ""
        holds = "the results of a run with other settings, data or code"
    except (OSError, ValueError, LookupError, TypeError):
        holds = f"a {present[0]} that this run would replace"
    return f"holds {holds}. Choose another --out, or add --overwrite"
