"""Runs the user's OpenPose program."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from slrkit import ClipError, SetupError
from slrkit.video import Video
from slrkit_plugins.openpose.frame_file import read_people

VARIABLE = "SLRKIT_OPENPOSE"


def find_program() -> Path | None:
    """Return the program that the environment names. No recipe or model file can name one."""
    if not (name := os.environ.get(VARIABLE)):
        return None
    if not (program := shutil.which(Path(name).expanduser())):
        raise SetupError(
            f"{name} is not a program that can be run. "
            f"Set {VARIABLE} to the path of openpose.bin or OpenPoseDemo.exe"
        )
    return Path(program).absolute()


def run_program(program: Path, video: Video) -> list[np.ndarray]:
    """Return the (P, 137, 3) people of each of the video's frames."""
    with tempfile.TemporaryDirectory(prefix="slrkit-openpose-") as scratch:
        images, results = Path(scratch, "images"), Path(scratch, "json")
        images.mkdir()
        results.mkdir()
        names = []
        for frame in video:
            names.append(f"frame_{frame.index:012d}")
            image = cv2.imencode(".png", cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2BGR))[1]
            (images / f"{names[-1]}.png").write_bytes(image.tobytes())
        command = [program, "--image_dir", images, "--write_json", results, "--hand", "--face"]
        _run([*command, "--display", "0", "--render_pose", "0", *_models(program)], scratch)
        files = [results / f"{name}_keypoints.json" for name in names]
        if absent := sum(not file.is_file() for file in files):
            raise ClipError(f"{program.name} wrote nothing for {absent} of its {len(files)} frames")
        return [read_people(file) for file in files]


def _models(program: Path) -> list[str]:
    """Point OpenPose to its models, which it would look for in the working folder."""
    for folder in (*program.resolve().parents, Path.cwd()):
        if (folder / "models" / "pose").is_dir():
            return ["--model_folder", f"{folder / 'models'}{os.sep}"]
    return []


def _run(command: list, folder: str) -> None:
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
    except OSError as error:
        raise SetupError(f"{command[0]} can't be started: {error.strerror}") from error
    if result.returncode:
        said = " ".join(result.stdout.split())[-400:] or "it printed nothing"
        raise ClipError(f"{command[0].name} failed with exit status {result.returncode}: {said}")
