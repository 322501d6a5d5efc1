"""The six model files: where they come from, and the check that they are the makers' own."""

import hashlib
import logging
import subprocess
import sys
import tempfile
import zipfile
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from slrkit import SetupError
from slrkit.storage import models_folder, write_file

logger = logging.getLogger(__name__)

RELEASE = "0.10.21"
# Each model's place under mediapipe/modules/ in the wheel, and its SHA-256 sum.
SUMS = {
    "pose_detection/pose_detection.tflite":
        "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    "pose_landmark/pose_landmark_full.tflite":
        "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    "holistic_landmark/hand_recrop.tflite":
        "67d996ce96f9d36fe17d2693022c6da93168026ab2f028f9e2365398d8ac7d5d",
    "hand_landmark/hand_landmark_full.tflite":
        "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",
    "face_detection/face_detection_short_range.tflite":
        "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    "face_landmark/face_landmark.tflite":
        "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
}  # fmt: skip
# The release has no wheel for newer Pythons or for Linux on ARM; every wheel has the same models.
_DOWNLOAD = (
    f"download mediapipe=={RELEASE} --no-deps --only-binary=:all: "
    "--python-version 3.11 --platform manylinux_2_28_x86_64"
)


def model_files() -> dict[str, Path]:
    """Return each model's verified file by its stem, fetching those that are missing.

    Files appear atomically and have one valid content, so processes may do this at the same time.
    """
    return _verified_files(models_folder())


@cache
def _verified_files(folder: Path) -> dict[str, Path]:
    files = {member: folder / PurePosixPath(member).name for member in SUMS}
    try:
        if missing := {member: file for member, file in files.items() if not file.exists()}:
            if wheel := _wheel_in(folder):
                _unpack(wheel, missing)
            else:
                with tempfile.TemporaryDirectory() as scratch:
                    _unpack(_download(Path(scratch)), missing)
        for member, file in files.items():
            _verify(file.read_bytes(), member, file)
    except OSError as error:
        raise SetupError(
            f"the landmark models can't be kept in {folder}: {error}. "
            "Set SLRKIT_MODELS to a folder that you can read and write."
        ) from error
    return {file.stem: file for file in files.values()}


def _wheel_in(folder: Path) -> Path | None:
    return min(folder.glob(f"mediapipe-{RELEASE}-*.whl"), default=None)


def _download(scratch: Path) -> Path:
    cause = "this Python has no pip"
    if find_spec("pip"):
        logger.info(
            "Fetching the landmark models with pip, once: Google's mediapipe %s wheel "
            "(36 MB, Apache-2.0 licence). It is not installed; its models go to %s.",
            RELEASE,
            models_folder(),
        )
        # -P: a file in the current folder, which may be a data set, must not stand in for pip.
        pip = [sys.executable, "-P", "-m", "pip", "--disable-pip-version-check", "--no-input"]
        result = subprocess.run(
            [*pip, *_DOWNLOAD.split(), "--retries", "2", "--dest", str(scratch)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if result.returncode == 0 and (wheel := _wheel_in(scratch)):
            return wheel
        last_line = result.stderr.strip().rpartition("\n")[2]
        cause = f"pip could not get them, perhaps for lack of a network ({last_line})"
    raise SetupError(
        f"the 'holistic' extractor needs MediaPipe's models, and {cause}. "
        f"On a machine with pip and a network, run: pip {_DOWNLOAD}\n"
        f"Then put the wheel in {models_folder()}, or in the folder that SLRKIT_MODELS names."
    )


def _unpack(wheel: Path, files: dict[str, Path]) -> None:
    try:
        with zipfile.ZipFile(wheel) as archive:
            contents = {member: archive.read(f"mediapipe/modules/{member}") for member in files}
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise SetupError(
            f"{wheel} is damaged ({error}). Delete it, or put a whole copy in its place."
        ) from error
    for member, content in contents.items():
        _verify(content, member, wheel)
        write_file(files[member], content)


def _verify(content: bytes, member: str, origin: Path) -> None:
    if (found := hashlib.sha256(content).hexdigest()) != SUMS[member]:
        raise SetupError(
            f"{origin} does not hold {member} of mediapipe {RELEASE}: its SHA-256 sum is {found}, "
            f"not {SUMS[member]}. Delete it, and slrkit fetches the model again."
        )
