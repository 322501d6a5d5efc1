import subprocess
import sys
from typing import get_args

import pytest

import slrkit
from slrkit.hooks import Kind
from slrkit.registry import Registry, installed

INTERFACES = {
    "extractor": slrkit.Extractor,
    "stream": slrkit.Stream,
    "fusion": slrkit.Fusion,
    "reader": slrkit.Reader,
}


class Offering:
    def __init__(self, target):
        self.target = target

    @slrkit.hookimpl
    def slrkit_register(self, register):
        register.fusion("vote", self.target)


@pytest.mark.parametrize("kind", get_args(Kind))
def test_every_installed_component_builds_with_its_defaults(kind):
    assert not installed().faults
    for offer in installed().offers(kind):
        assert isinstance(installed().component(kind, offer.name)(), INTERFACES[kind])


def test_a_name_in_use_stays_with_its_first_holder_and_is_reported():
    registry = Registry()
    registry.add(Offering(int), provider="first")
    registry.add(Offering(str), provider="second")
    assert registry.component("fusion", "vote") is int
    assert registry.faults == ["The fusion 'vote' of second is ignored: first has that name."]


def test_a_plugin_that_fails_to_import_is_named_and_the_others_work(tmp_path, monkeypatch):
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[slrkit]\nbroken = no_such_module\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry = installed.__wrapped__()
    assert "no_such_module failed to load" in registry.faults[0]
    assert registry.offer("stream", "i3d").provider == "slrkit_plugins.i3d"


@pytest.mark.parametrize("command", ["--help", "plugins", "recipes"])
def test_listing_commands_import_no_heavy_library(command, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # It may lead to the toy plug-in.
    code = (
        "import sys; from slrkit.cli import main; "
        f"main([{command!r}], standalone_mode=False); "
        "assert not {'torch', 'numpy', 'cv2', 'av', 'numba', 'pydantic'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert {"--help": "predict", "plugins": "stgcn", "recipes": "ours6"}[command] in done.stdout


def test_every_public_name_resolves():
    assert all(getattr(slrkit, name) for name in slrkit.__all__)
