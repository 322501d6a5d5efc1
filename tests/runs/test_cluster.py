"""Real Ray clusters, each in a network namespace from which nothing outside can be reached."""

import ipaddress
import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import slrkit
from slrkit.recipes.parts import build_part
from slrkit.runs.cluster_site import Site

HERE = Path(__file__).parent
RECIPE = """
video: {fps: 8}
features: {keypoints: {use: auto}, face: {use: noted_crop, size_px: 16}}
streams:
  one: {use: noted_tips, epochs: 5, batch_size: 12}
  other: {use: noted_tips, epochs: 6, batch_size: 12}
"""


@pytest.fixture(scope="module")
def namespace():
    words = ["unshare", "-rn"]
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("needs Linux's unshare and ip")
    trial = subprocess.run([*words, "ip", "link", "set", "lo", "up"], capture_output=True)
    if trial.returncode:
        pytest.skip(f"can't make a network namespace: {trial.stderr.decode().strip()}")
    return words


@pytest.fixture(scope="module")
def started(namespace, toy_recipe, small_demo, tmp_path_factory):
    """Run the recipe after some words, in a folder and with a cache of its own."""

    def start(*before):
        folder = tmp_path_factory.mktemp("ray")
        (folder / "recipe.yaml").write_text(RECIPE)
        command = [*before, folder] if before else []
        command += ["-m", "slrkit", "run", "recipe.yaml", "--data", small_demo, "--out", "run"]
        command += ["--plugin", HERE / "ray_plugin.py", "--device", "cpu", "--track", "none"]
        done = subprocess.run(
            [*namespace, sys.executable, *command],
            env=os.environ | {"SLRKIT_CACHE": str(folder / "cache"), "OMP_NUM_THREADS": "1"},
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
        )
        logs = "".join(file.read_text(encoding="utf-8") for file in folder.glob("*.err"))
        assert done.returncode == 0, done.stderr + logs
        found = json.loads(done.stdout) if before else {"status": 0}
        assert found["status"] == 0, logs
        return folder, found

    return start


def results(folder):
    """Return the bytes of every feature and stream, and of the predictions."""
    files = [*folder.glob("cache/features/*/[!.]*"), *folder.glob("run/model/*")]
    return {file.name: file.read_bytes() for file in [*files, folder / "run/predictions.csv"]}


@pytest.fixture(scope="module")
def without_ray(started):
    expected = results(started()[0])
    assert len(expected) > 2 * 24
    return expected


def test_two_nodes_give_a_local_runs_results_though_a_node_dies_in_each_phase(started, without_ray):
    folder, _ = started(HERE / "ray_cluster.py", "two-nodes")
    assert results(folder) == without_ray
    events = (folder / "events").read_text().splitlines()
    assert {"head clip", "dies-at-clip clip", "head step", "dies-at-step step"} <= set(events)
    # Only the clip and the step that were under way are done again.
    assert sum(event.endswith("clip") for event in events) == 24 + 1
    assert sum(event.endswith("step") for event in events) == 5 + 6 + 1
    assert (folder / "run.out").read_text(encoding="utf-8").lstrip().startswith("Test accuracy")


def test_ray_local_listens_on_loopback_only_and_leaves_nothing_running(started, without_ray):
    folder, found = started(HERE / "ray_cluster.py", "local")
    assert results(folder) == without_ray
    listening = [ipaddress.ip_address(ip.removeprefix("::ffff:")) for ip in found["addresses"]]
    assert listening and all(address.is_loopback for address in listening), listening
    assert any("raylet" in program for program in found["programs"])
    assert not any("dashboard.py" in program for program in found["programs"])
    assert not found["left"]


def test_a_node_that_lacks_the_cache_a_clip_or_the_same_code_is_refused(
    empty_cache, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    site = Site.of([build_part("extractor", {"use": "face_crop"}, "")])
    site.enter()
    for changed, cause in [
        (replace(site, cache=tmp_path), "doesn't see the cache"),
        (replace(site, cache_id="of another disk"), "doesn't see the cache"),
        (site.reading([tmp_path / "a.mp4"]), r"doesn't see .*a\.mp4"),
        (replace(site, core="older"), "another version of slrkit"),
        (replace(site, code=dict.fromkeys(site.code, "")), "version of the extractor 'face_crop'"),
    ]:
        with pytest.raises(slrkit.SetupError, match=cause):
            changed.enter()


def test_a_wrong_address_or_device_is_refused(cli):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for words, cause in [
            (["ray://head:10001"], "not local, auto or the head's HOST:PORT"),
            ([f"127.0.0.1:{deaf.getsockname()[1]}"], "no Ray cluster could be joined"),
            (["local", "--device", "cuda:1"], "auto, cpu or cuda"),
        ]:
            done = cli("run", "lite", "--ray", *words)
            assert done.exit_code == 2 and cause in done.stderr
