"""Real processes, killed, interrupted, run side by side and starved of disk."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

KILLS = int(os.environ.get("SLRKIT_TEST_KILLS", "3"))


@pytest.fixture(scope="module")
def start(toy_recipe, small_demo):
    def started(folder, out="run"):
        command = [sys.executable, "-m", "slrkit", "run", toy_recipe, "--data", small_demo]
        command += ["--out", folder / out, "--set", "streams.tips.pause_s=0.008"]
        environment = os.environ | {"SLRKIT_CACHE": str(folder / "cache")}
        return subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
            encoding="utf-8", start_new_session=True,
        )  # fmt: skip

    return started


def results(process, folder):
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == 0, errors
    return [(folder / name).read_bytes() for name in ("predictions.csv", "model/tips.safetensors")]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def all_end(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(ended, processes)))


@pytest.fixture(scope="module")
def undisturbed(start, tmp_path_factory):
    """A run's results, and how long it works after its first write to the cache."""
    folder = tmp_path_factory.mktemp("undisturbed")
    process = start(folder)
    wait_for((folder / "cache").exists)
    began = time.monotonic()
    wait_for((folder / "run" / "metrics.json").exists)
    seconds = time.monotonic() - began
    return results(process, folder / "run"), seconds


@pytest.mark.parametrize("number", range(KILLS))
def test_killed_at_any_moment_a_rerun_gives_the_same_results(number, start, undisturbed, tmp_path):
    expected, seconds = undisturbed
    process = start(tmp_path)
    wait_for((tmp_path / "cache").exists)
    # One random moment in each equal slice of the run.
    time.sleep(seconds * (number + random.Random(number).random()) / KILLS)
    children = [] if process.poll() is not None else psutil.Process(process.pid).children(True)
    process.kill()
    process.communicate()
    all_end(children)
    assert results(start(tmp_path), tmp_path / "run") == expected


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_during_extraction_leaves_no_process_and_no_traceback(start, tmp_path):
    # A child inherits an ignored Ctrl-C, as it is in a shell's background job.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start(tmp_path)
    signal.signal(signal.SIGINT, before)
    parent = psutil.Process(process.pid)

    def has_worker():
        with suppress(psutil.NoSuchProcess):
            return any("popen_loky" in " ".join(child.cmdline()) for child in parent.children())

    wait_for(has_worker)
    time.sleep(0.1)
    children = parent.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    all_end(children)
    assert process.returncode == 1
    assert "Interrupted" in errors and "Traceback" not in errors


def test_two_runs_share_one_cache(start, undisturbed, tmp_path):
    processes = {out: start(tmp_path, out) for out in ("one", "other")}
    for out, process in processes.items():
        assert results(process, tmp_path / out) == undisturbed[0]


@pytest.mark.parametrize("place", ["checkpoints", "streams", "model"])
def test_a_full_disk_is_explained_and_corrupts_nothing(
    place, toy_recipe, small_demo, undisturbed, tmp_path, empty_cache, cli, monkeypatch
):
    write = Path.write_bytes

    def half_written(path, content):
        if place not in path.relative_to(tmp_path).parts:
            return write(path, content)
        write(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    command = "run", toy_recipe, "--data", small_demo, "--out", tmp_path / "run"
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", half_written)
        stopped = cli(*command)
    assert stopped.exit_code == 1 and "The disk is full" in stopped.stderr
    assert not list(tmp_path.rglob("*.part"))
    assert cli(*command).exit_code == 0
    assert (tmp_path / "run" / "predictions.csv").read_bytes() == undisturbed[0][0]
