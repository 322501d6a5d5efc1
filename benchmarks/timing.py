"""Times every command and public function, and prints a Markdown table.

    python benchmarks/timing.py DATA_SET [--folder DIR] [ROW...]

A ROW is a name from timing_rows.py, or a pattern such as 'predict/*'. The rows that it builds on
are run too. Run it on an idle machine.
"""

import argparse
import compileall
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir, suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import psutil

import slrkit
import slrkit_plugins
from slrkit.storage import models_folder
from timing_client import Served
from timing_inputs import Inputs, frames_of
from timing_rows import ROWS, Row

OUT = Path("out")
_PROGRAMS = {"slrkit": [sys.executable, "-m", "slrkit"], "python": [sys.executable]}


def chosen(patterns: list[str]) -> list[Row]:
    """Keep the rows that match and those that they build on, in order."""
    names = set()
    for pattern in patterns:
        if not (found := {row.name for row in ROWS if fnmatch(row.name, pattern)}):
            sys.exit(f"No row matches {pattern!r}. Rows: {', '.join(row.name for row in ROWS)}")
        names |= found
    for row in reversed(ROWS):
        if row.name in names:
            names.update(row.after.split())
    return [row for row in ROWS if row.name in names]


def cpu_s() -> float:
    """The CPU time of this process and all below it, whether they have ended or not."""
    total = 0.0
    for process in [me := psutil.Process(), *me.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def perform(row: Row, variables: dict) -> None:
    program, _, arguments = row.code.partition(" ")
    if program not in _PROGRAMS:
        exec(row.code, variables)
        return
    done = subprocess.run([*_PROGRAMS[program], *shlex.split(arguments)], capture_output=True)
    if done.returncode:
        sys.exit(f"{row.name} failed:\n{done.stderr.decode(errors='replace')}")


def measure(row: Row, variables: dict) -> tuple[float, float]:
    """Return the median wall and CPU seconds."""
    walls, cpus = [], []
    for _ in range(row.times):
        cpu, wall = cpu_s(), time.perf_counter()
        perform(row, variables)
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_s() - cpu)
    return statistics.median(walls), statistics.median(cpus)


def start_cold() -> None:
    """Point slrkit at an empty cache, and at landmark models that were never compiled."""
    slrkit.create("extractor", "holistic").setup()
    shutil.rmtree(OUT)
    (models := OUT / "models").mkdir(parents=True)
    for file in models_folder().glob("*.tflite"):
        shutil.copy(file, models)
    os.environ["SLRKIT_MODELS"] = str(models.absolute())
    os.environ["SLRKIT_CACHE"] = str((OUT / "cache").absolute())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="Videos, with five or more of ten glosses.")
    parser.add_argument("rows", nargs="*", default=["*"], metavar="ROW")
    parser.add_argument("--folder", type=Path, help="Keeps the inputs for the next pass.")
    parser.add_argument("--prepare", action="store_true", help="Only make the inputs.")
    args = parser.parse_intermixed_args()
    rows, inputs = chosen(args.rows), Inputs(args.data.absolute())
    # As pip does on installing. Otherwise each command could be timed compiling slrkit.
    for package in (slrkit, slrkit_plugins):
        compileall.compile_dir(package.__path__[0], quiet=1)
    with ExitStack() as stack:
        folder = args.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "slrkit-timing" / OUT).mkdir(parents=True, exist_ok=True)
        stack.enter_context(chdir(folder / "slrkit-timing"))
        inputs.make_for(" ".join(row.code for row in rows))
        if args.prepare:
            return
        start_cold()
        variables = {"slrkit": slrkit, "frames_of": frames_of, "serve": partial(Served, stack)}
        print("| Row | Timed | Wall s | CPU s | Note |\n|---|---|--:|--:|---|")
        for row in rows:
            wall, cpu = (f"{s:.{2 if s < 10 else 0}f}" for s in measure(row, variables))
            print(f"| {row.name} | `{row.code}` | {wall} | {cpu} | {row.note} |", flush=True)


if __name__ == "__main__":
    main()
