"""Two real processes on the CPU, under torchrun and `accelerate launch`."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import slrkit
from slrkit.runs.machine import leaders_device
from slrkit.training.team import Team

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
TORCHRUN = "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"


def launch(folder, *words):
    variables = {"SLRKIT_CACHE": str(folder / "cache")}
    variables |= {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(
        [sys.executable, "-m", *map(str, words)],
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )


def guesses(folder):
    with (folder / "predictions.csv").open(encoding="utf-8", newline="") as file:
        return [(row["clip"], row["gloss"], row["predicted"]) for row in csv.DictReader(file)]


@linux_only
def test_torchrun_gives_one_model_each_clip_once_and_the_accuracy_of_one_process(
    toy_recipe, small_demo, tmp_path
):
    out = tmp_path / "two"
    command = "-m", "slrkit", "run", toy_recipe, "--data", small_demo, "--out", out
    done = launch(tmp_path, *TORCHRUN, *command)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Test accuracy") == done.stderr.count("Data:") == 1
    assert len(list(tmp_path.glob("cache/streams/*/*"))) == len(list(out.glob("logs/*/*"))) == 1
    metrics = json.loads((out / "metrics.json").read_bytes())
    assert metrics["training"]["tips"]["processes"] == 2
    one = slrkit.run(toy_recipe, data=small_demo, out=tmp_path / "one")
    assert [row[0] for row in guesses(out)] == [row[0] for row in guesses(one.folder)]
    # The toy sees no face, so it can only guess between the two signs that differ there.
    for folder in (out, one.folder):
        assert [g == guess for _, g, guess in guesses(folder) if "face" not in g] == [True] * 8
    assert slrkit.load(out).predict(small_demo / "videos/move-wave-03.mp4").gloss == "move-wave"


@linux_only
def test_under_accelerate_launch_a_refusal_is_said_once_and_ends_every_process(tmp_path):
    launcher = "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"
    done = launch(tmp_path, *launcher, "--main_process_port=0", "-m", "slrkit", "run", "ours66")
    assert done.returncode != 0
    assert done.stderr.count("Did you mean 'ours6'?") == 1, done.stderr


@pytest.fixture(scope="module")
def scripted(toy_recipe, small_demo, tmp_path_factory):
    """The folder and the findings of `launched.py`, on which both processes agree."""
    folder, script = tmp_path_factory.mktemp("launched"), Path(__file__).with_name("launched.py")
    done = launch(folder, *TORCHRUN, script, toy_recipe, small_demo, folder)
    assert done.returncode == 0, done.stderr
    leader, follower = (json.loads((folder / f"{rank}.json").read_bytes()) for rank in (0, 1))
    for found in (leader, follower):
        found["leader fails"] = found["leader fails"].splitlines()[-1]
        found["follower fails"] = found["follower fails"].splitlines()[-1]
    assert leader == follower
    return folder, leader


@linux_only
def test_unequal_and_empty_shares_give_the_gradient_of_the_whole_batch(scripted):
    first, second = scripted[1]["gradients"]
    assert [(first[n][0], second[n][0]) for n in "7314"] == [(4, 3), (3, 0), (1, 0), (2, 2)]
    assert max(error for _, error in [*first.values(), *second.values()]) < 1e-6


@linux_only
def test_a_failure_in_either_process_reaches_both_and_the_run_resumes_exactly(scripted):
    folder, found = scripted
    assert found["follower fails"] == "ZeroDivisionError: a bug"
    assert found["leader fails"] == "OSError: no room"
    assert found["refused"].startswith("RecipeError")
    assert "Resuming after epoch 1." in (folder / "0.log").read_text()
    unbroken, resumed = (folder / out / "model/tips.safetensors" for out in ("unbroken", "resumed"))
    assert resumed.read_bytes() == unbroken.read_bytes()


@linux_only
def test_all_retry_in_pieces_if_one_runs_out_of_memory(scripted):
    assert "summed over 3 clips at a time" in (scripted[0] / "0.log").read_text()
    assert "summed over" not in (scripted[0] / "1.log").read_text()


@linux_only
def test_on_one_machine_the_processes_listen_on_loopback_only(scripted):
    assert scripted[1]["interfaces"] == ["lo", "lo"]
    assert scripted[1]["listening"] == ["127.0.0.1"]


@linux_only
def test_every_run_of_a_series_uses_every_process(scripted):
    assert scripted[1]["series"] == [2, 2]


def test_each_process_takes_the_gpu_of_its_local_rank(monkeypatch):
    team = Team()
    team.rank, team.size, team.local_rank = 3, 4, 1
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert team.device(leaders_device("auto", team)) == torch.device("cuda:1")
    assert team.device(leaders_device("cpu", team)) == torch.device("cpu")
    with pytest.raises(slrkit.InputError, match="can't share the device cuda:1"):
        leaders_device("cuda:1", team)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    with pytest.raises(slrkit.InputError, match="each of the 4 processes needs a GPU"):
        leaders_device("auto", team)


def test_a_world_size_without_a_launcher_is_explained(cli, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    done = cli("run", "lite")
    assert done.exit_code == 2 and "RANK is not set" in done.stderr
