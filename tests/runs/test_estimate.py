import logging
import re
import shutil
from types import SimpleNamespace

import pytest
import torch

import slrkit
from toy_plugin import FingerTips


@pytest.fixture(scope="module")
def data(small_demo, tmp_path_factory):
    """The demo's clips without its marker: the demo itself gets no estimate."""
    target = tmp_path_factory.mktemp("estimate") / "data"
    return shutil.copytree(small_demo, target, ignore=shutil.ignore_patterns("SYNTHETIC.txt"))


def test_too_small_a_disk_stops_the_run_after_a_sample_and_the_estimate_is_near(
    data, toy_recipe, empty_cache, tmp_path, cli, monkeypatch, caplog
):
    command = "run", toy_recipe, "--data", data, "--out", tmp_path / "run", "--workers", 1
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
        stopped = cli(*command)
    assert stopped.exit_code == 2 and "has 1.0 kB free" in stopped.stderr
    assert re.search(r"Estimate: roughly \d.* \(\d.* extracting, \d.* training", stopped.stderr)
    assert len(list(empty_cache.glob("features/*/*"))) <= 3
    assert not list(empty_cache.glob("streams/*/*"))

    def cache_kb():
        return sum(file.stat().st_size for file in empty_cache.glob("*/*/*")) / 1000

    expected_kb, before_kb = (
        float(re.search(r"([\d.]+) kB of cache", stopped.stderr)[1]),
        cache_kb(),
    )
    assert cli(*command).exit_code == 0
    assert cache_kb() - before_kb == pytest.approx(expected_kb, rel=0.25)

    # With the features there, a new training still needs room for its checkpoints.
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with caplog.at_level(logging.INFO), pytest.raises(slrkit.InputError, match="kB free"):
        slrkit.run(toy_recipe, data=data, out=tmp_path / "other", seed=1)
    assert "(0 s extracting" in caplog.messages[-1]


def test_a_batch_too_large_to_time_is_still_trained_in_pieces(
    data, toy_recipe, empty_cache, tmp_path, cli, monkeypatch
):
    def two_clips_at_most(self, output, labels):
        if len(labels) > 2:
            raise torch.OutOfMemoryError
        return torch.nn.functional.cross_entropy(output, labels)

    monkeypatch.setattr(FingerTips, "loss", two_clips_at_most)
    done = cli("run", toy_recipe, "--data", data, "--out", tmp_path / "run", "--workers", 1)
    assert done.exit_code == 0
    assert "too little memory is free to time" in done.stderr
    assert "summed over 2 clips at a time" in done.stderr
