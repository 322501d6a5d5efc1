import json
import shutil
import threading
from contextlib import ExitStack

import pytest

import puppet
import slrkit
from slrkit.registry import installed


@pytest.fixture(scope="package", autouse=True)
def _puppet_plugin(toy_recipe):
    installed().add(puppet, provider="puppet", version="1")
    yield
    installed.cache_clear()


@pytest.fixture(scope="package")
def puppet_data(tmp_path_factory):
    """Gloss folders, with no splits of their own."""
    folder = tmp_path_factory.mktemp("puppet")
    for gloss in puppet.SIGNS:
        for take in range(6):
            puppet.write(folder / gloss / f"{take}.mp4", puppet.clip(gloss, phase=take))
    return folder


@pytest.fixture(scope="package")
def train(_puppet_plugin, puppet_data, tmp_path_factory):
    """Train streams and features, on the puppet's clips unless told otherwise."""

    def run(streams, features=None, data=puppet_data, fps=puppet.FPS):
        folder = tmp_path_factory.mktemp("trained")
        features = {"keypoints": {"use": "dots"}} | (features or {})
        recipe = {"video": {"fps": fps}, "features": features, "streams": streams}
        (folder / "puppet.yaml").write_text(json.dumps(recipe))
        return slrkit.run(folder / "puppet.yaml", data=data, out=folder / "run", workers=1)

    return run


@pytest.fixture(scope="package")
def run(train):
    return train({"path": {"use": "wrist_path"}})


@pytest.fixture(scope="package")
def model(run):
    return slrkit.load(run)


@pytest.fixture(scope="package")
def pixel_model(train):
    """It reads crops, and keeps every frame of a video."""
    crop = {"signer": {"use": "signer_crop", "size_px": 48}}
    return slrkit.load(train({"trail": {"use": "red_trail", "feature": "signer"}}, crop, fps=None))


@pytest.fixture(scope="package")
def openpose_model(toy_recipe, small_demo, tmp_path_factory):
    return slrkit.load(slrkit.run(toy_recipe, data=small_demo, out=tmp_path_factory.mktemp("toy")))


@pytest.fixture
def edited(run, tmp_path):
    """Copy the puppet's model, with some keys of its model.json or its recipe changed."""

    def edit(recipe=None, **keys):
        folder = shutil.copytree(run.folder / "model", tmp_path / "edited")
        manifest = json.loads((folder / "model.json").read_bytes()) | keys
        manifest["recipe"] |= recipe or {}
        (folder / "model.json").write_text(json.dumps(manifest))
        return folder

    return edit


@pytest.fixture
def serve(model):
    """Start a real server on a free loopback port, and return its address."""
    from slrkit.serve.server import Server
    from slrkit.serve.settings import ServerSettings

    with ExitStack() as servers:

        def start(served=model, **settings):
            server = Server(served, ServerSettings(**settings), port=0)
            (thread := threading.Thread(target=server.run)).start()
            servers.callback(thread.join)
            servers.callback(server.stop)
            return server.url

        yield start
