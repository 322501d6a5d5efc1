import itertools
import subprocess
import sys
import weakref

import numpy as np
import pytest

from slrkit.errors import SetupError
from slrkit.video import Video, VideoOptions, frames
from videos import B_FRAMES, encode, numbered, numbers, opened


@pytest.fixture
def path(tmp_path):
    return encode(tmp_path / "a.mp4", numbered(12), options=B_FRAMES)


@pytest.mark.parametrize("budget", [0, frames.MEMORY_BUDGET_BYTES])
def test_nested_and_abandoned_passes_give_the_same_pixels(path, monkeypatch, budget):
    expected = [frame.pixels for frame in opened(path)]
    monkeypatch.setattr(frames, "MEMORY_BUDGET_BYTES", budget)
    video = opened(path)
    assert numbers(itertools.islice(video, 5)) == list(range(5))
    for outer, pixels in zip(video, expected, strict=True):
        assert np.array_equal(outer.pixels, pixels)
        if outer.index == 7:
            assert np.array_equal([inner.pixels for inner in video], expected)
    assert numbers(video) == list(range(12))


def test_a_short_clip_is_decoded_once_and_its_frames_are_protected(path):
    video = opened(path)
    kept = list(video)
    path.unlink()
    assert list(video) == kept
    with pytest.raises(ValueError, match="read-only"):
        kept[0].pixels[:] = 0


def test_a_clip_over_the_budget_keeps_no_frame(path, monkeypatch):
    monkeypatch.setattr(frames, "MEMORY_BUDGET_BYTES", 100_000)
    seen = []
    for frame in opened(path):
        seen.append(weakref.ref(frame.pixels))
        assert sum(ref() is not None for ref in seen) <= 2


def test_a_camera_may_reuse_its_buffer():
    def camera():
        buffer = np.empty((48, 80, 3), np.uint8)
        for buffer[:] in numbered(3):
            yield buffer

    assert numbers(Video.from_frames(camera(), 25)) == [0, 1, 2]


def test_a_missing_reader_is_reported_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "decord", None)
    VideoOptions().setup()
    with pytest.raises(SetupError, match=r'pip install "\.\[decord\]"'):
        VideoOptions(reader="decord").setup()


def test_importing_loads_no_decoder():
    code = "import sys, slrkit.video; assert not {'av', 'cv2', 'decord'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
