import os
import site
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# Processes that share the cores lose much time to torch's threads, which spin while they wait.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real samples, which is not part of the project."""
    if not os.environ.get("SLRKIT_TEST_DATA"):
        pytest.skip("needs real samples: set SLRKIT_TEST_DATA")
    return Path(os.environ["SLRKIT_TEST_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLRKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SLRKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def small_demo(tmp_path_factory):
    """24 cartoon clips of 6 glosses, with OpenPose JSON. Tests must not change it."""
    from slrkit.demo import write_demo

    folder = tmp_path_factory.mktemp("data") / "small-demo"
    write_demo(folder, {"train": 2, "val": 1, "test": 1})
    return folder


@pytest.fixture(scope="session")
def toy_recipe(tmp_path_factory):
    """A recipe of `toy_plugin`, whose entry point this process and its children then find."""
    from slrkit.registry import installed

    site = tmp_path_factory.mktemp("site")
    (info := site / "toy-1.2.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[slrkit]\ntoy = toy_plugin\n")
    (recipe := site / "toy.yaml").write_text(
        "video: {fps: 8}\n"
        "features: {keypoints: {use: auto}}\n"
        "streams: {tips: {use: finger_tips, epochs: 20, batch_size: 4, learning_rate: 0.03}}\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", f"{site}{os.pathsep}{Path(__file__).parent}", os.pathsep)
        installed.cache_clear()
        yield recipe
    installed.cache_clear()


@pytest.fixture
def cli():
    """Call the command line in this process."""
    from click.testing import CliRunner

    from slrkit.cli import main

    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def own_registry():
    """Forget, after the test, the plug-ins that it adds."""
    from slrkit.registry import installed

    installed.cache_clear()
    yield installed
    installed.cache_clear()


@pytest.fixture
def pip(tmp_path, monkeypatch, own_registry):
    """Run pip into a folder that only this test sees."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))

    def run(*words):
        apart = "--target", tmp_path / "site", "--no-index", "--no-deps", "--no-build-isolation"
        done = subprocess.run([sys.executable, "-m", "pip", *words, *apart], capture_output=True)
        assert done.returncode == 0, done.stderr
        site.addsitedir(str(tmp_path / "site"))
        own_registry.cache_clear()

    return run
