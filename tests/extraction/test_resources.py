"""Extraction where memory is scarce, and in a process that was forked."""

import gc
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from slrkit import Clip
from slrkit.cache import Cache
from slrkit.extraction.plan import Plan
from slrkit.features.layouts import OPENPOSE
from slrkit.features.pose_file import pose_bytes
from slrkit.recipes.parts import build_part
from slrkit.video import VideoOptions, frames, write_video
from stored_keypoints import signer

# Shared memory is a file, so a limit on the size of files stands for a container's small /dev/shm.
SMALL_SHARED_MEMORY = """
import resource, sys
from multiprocessing.shared_memory import SharedMemory
import numpy as np
from slrkit import Clip
from slrkit.extraction.workers import Workers

resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
try:
    SharedMemory(create=True, size=8 << 20).unlink()
    sys.exit("the limit doesn't bind")
except OSError:
    pass
made = Workers(2).map_clips(lambda clip: np.ones(8 << 20, np.uint8), [Clip("a"), Clip("b")])
print([int(array.sum()) for _, array in made])
"""

FORKED = """
import multiprocessing, sys
from pathlib import Path
import slrkit

videos = sorted(Path(sys.argv[1]).glob("videos/*.mp4"))[:2]

def extract(out):
    slrkit.extract(videos, extractor="face_crop", out=out, fps=2, workers=2)

multiprocessing.set_start_method("fork")
extract("parent")
child = multiprocessing.Process(target=extract, args=["child"])
child.start()
child.join()
sys.exit(child.exitcode)
"""


def python(code, *arguments, cwd):
    command = [sys.executable, "-c", code, *arguments]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


def crop_plan(keypoints):
    entries = {"keypoints": {"use": keypoints}, "crop": {"use": "signer_crop", "size_px": 32}}
    return Plan({n: build_part("extractor", e, n) for n, e in entries.items()}, VideoOptions())


@pytest.fixture
def traced():
    tracemalloc.start()
    yield
    tracemalloc.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on files")
def test_workers_need_no_shared_memory_for_their_results(tmp_path):
    assert python(SMALL_SHARED_MEMORY, cwd=tmp_path).strip() == str([8 << 20] * 2)


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
def test_a_process_forked_after_extracting_extracts_the_same(tmp_path, small_demo):
    python(FORKED, small_demo, cwd=tmp_path)
    files = sorted((tmp_path / "parent").iterdir())
    assert len(files) == 2
    for file in files:
        with np.load(file) as parent, np.load(tmp_path / "child" / file.name) as child:
            assert np.array_equal(parent["frames"], child["frames"])


def test_memory_stays_flat_over_many_clips(small_demo, empty_cache, traced):
    plan, held = crop_plan("openpose"), []
    videos = sorted(small_demo.glob("videos/*.mp4"))
    for start_s in (1.25, 1.3, 1.35):
        for video in videos:
            clip = Clip(video.stem, video, start_s=start_s)
            plan.fill(clip, plan.keys(clip), Cache())
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    # One clip's keypoints alone take 10 kB, and its frames 1 MB.
    assert (held[-1] - held[0]) / (2 * len(videos)) < 2000


def test_a_long_video_is_cropped_without_being_held(tmp_path, monkeypatch, traced):
    monkeypatch.setattr(frames, "MEMORY_BUDGET_BYTES", 1 << 20)
    count, picture = 300, np.full((480, 640, 3), 90, np.uint8)
    write_video(tmp_path / "long.mp4", [picture] * count, fps=25)
    still = signer(OPENPOSE, 1, size=(640, 480)).take(np.zeros(count, int))
    (tmp_path / "long.pose").write_bytes(pose_bytes(still))
    plan = crop_plan("pose")
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    made = plan.compute(Clip("long", tmp_path / "long.mp4"), ["crop"])
    assert len(made["crop"]) == count
    assert tracemalloc.get_traced_memory()[1] - before < count * picture.nbytes / 10
