"""Fetching the models, against a made-up wheel in a local folder."""

import hashlib
import logging
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from slrkit import SetupError
from slrkit_plugins.holistic import weights
from slrkit_plugins.holistic.extractor import Holistic

CONTENTS = {member: member.encode() * 1000 for member in weights.SUMS}
FILES = {member.partition("/")[2]: content for member, content in CONTENTS.items()}


def make_wheel(folder, contents=CONTENTS, tag="cp311-cp311-manylinux_2_28_x86_64"):
    folder.mkdir(exist_ok=True)
    path = folder / f"mediapipe-0.10.21-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.21.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\nRequires-Dist: jax\n",
        )
        wheel.writestr("mediapipe-0.10.21.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
        for member, content in contents.items():
            wheel.writestr(f"mediapipe/modules/{member}", content)
    return path


def contents_of(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.suffix != ".whl"}


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    """An empty models folder, with pip confined to the folder `index` beside it."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "index").as_uri())
    monkeypatch.setenv("SLRKIT_MODELS", str(tmp_path / "models"))
    sums = {member: hashlib.sha256(content).hexdigest() for member, content in CONTENTS.items()}
    monkeypatch.setattr(weights, "SUMS", sums)
    return tmp_path / "models"


@pytest.fixture
def no_pip(monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda name: None)


def test_setup_fetches_the_models_with_pip_and_names_their_licence(
    models, tmp_path, caplog, monkeypatch
):
    pytest.importorskip("pip")
    make_wheel(tmp_path / "index")
    (tmp_path / "pip.py").write_text("raise SystemExit('a file of the data set was run')")
    monkeypatch.chdir(tmp_path)
    with caplog.at_level(logging.INFO):
        Holistic().setup()
    assert contents_of(models) == FILES
    assert "mediapipe 0.10.21" in caplog.text
    assert "Apache-2.0" in caplog.text


def test_a_failed_download_says_how_to_prepare_an_offline_machine(models):
    pytest.importorskip("pip")
    with pytest.raises(SetupError, match=r"No matching distribution.*run: pip download") as error:
        Holistic().setup()
    assert str(models) in str(error.value)


def test_a_python_without_pip_is_named_as_the_cause(no_pip):
    with pytest.raises(SetupError, match="has no pip"):
        Holistic().setup()


def test_any_platforms_wheel_in_the_models_folder_needs_no_pip(models, no_pip):
    make_wheel(models, tag="cp312-cp312-win_amd64")
    Holistic().setup()
    assert contents_of(models) == FILES


def test_model_files_in_the_folder_are_used_as_they_are(models, no_pip):
    models.mkdir()
    for name, content in FILES.items():
        (models / name).write_bytes(content)
    assert {file.name for file in weights.model_files().values()} == set(FILES)


def test_simultaneous_set_ups_leave_whole_files(models, no_pip):
    make_wheel(models)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Holistic.setup, [Holistic()] * 4))
    assert contents_of(models) == FILES


def test_a_wheel_with_other_weights_is_refused_and_they_are_not_kept(models):
    make_wheel(models, CONTENTS | {"hand_landmark/hand_landmark_full.tflite": b"other"})
    with pytest.raises(SetupError, match=r"\.whl does not hold hand_landmark/.*SHA-256"):
        Holistic().setup()
    assert "hand_landmark_full.tflite" not in contents_of(models)


def test_an_altered_model_file_is_refused(models):
    make_wheel(models)
    (models / "face_landmark.tflite").write_bytes(b"other")
    with pytest.raises(SetupError, match=r"face_landmark\.tflite does not hold.*Delete it"):
        Holistic().setup()


def test_a_half_copied_wheel_is_reported(models):
    wheel = make_wheel(models)
    wheel.write_bytes(wheel.read_bytes()[:5000])
    with pytest.raises(SetupError, match="is damaged"):
        Holistic().setup()


def test_a_models_folder_that_cannot_be_made_is_reported(models, tmp_path, monkeypatch):
    models.write_text("a file")
    monkeypatch.setattr(weights, "_download", make_wheel)
    with pytest.raises(SetupError, match="Set SLRKIT_MODELS"):
        Holistic().setup()
