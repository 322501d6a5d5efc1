from types import SimpleNamespace

import numpy as np
import pytest

from slrkit import Clip, SetupError, Source
from slrkit.features.layouts import FACE_MESH, HOLISTIC, LEFT_HAND, MEDIAPIPE_POSE, RIGHT_HAND
from slrkit.registry import installed
from slrkit.video import Frame, VideoOptions
from slrkit_plugins.mediapipe import extractor
from slrkit_plugins.mediapipe.extractor import MediaPipe


@pytest.fixture
def pretend(monkeypatch):
    """Set the Python version, and what importing mediapipe gives or raises."""

    def arrange(outcome, python=(3, 12, 0), machine="x86_64"):
        def import_module(name):
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        monkeypatch.setattr(extractor, "import_module", import_module)
        monkeypatch.setattr(extractor, "sys", SimpleNamespace(version_info=python))
        monkeypatch.setattr(extractor, "platform", SimpleNamespace(machine=lambda: machine))

    return arrange


def test_it_is_never_picked_automatically():
    offer = installed().offer("extractor", "mediapipe")
    assert (offer.load(), offer.rank) == (MediaPipe, None)


@pytest.mark.parametrize(
    ("outcome", "fix"),
    [
        (ModuleNotFoundError("no module", name="mediapipe"), r'pip install "\.\[mediapipe\]"'),
        (ImportError("libGL.so.1: cannot open shared object file"), "apt-get install libgl1"),
        (ModuleNotFoundError("No module named 'absl'", name="absl"), "absl.*--force-reinstall"),
        (SimpleNamespace(__version__="0.10.31"), r"0\.10\.31 has no Holistic.*==0\.10\.21"),
    ],
)
def test_a_faulty_install_is_reported_with_its_fix(pretend, outcome, fix):
    pretend(outcome)
    with pytest.raises(SetupError, match=fix):
        MediaPipe().setup()


def test_a_python_that_is_too_new_is_pointed_to_holistic(pretend):
    pretend(ModuleNotFoundError("no module", name="mediapipe"), python=(3, 13, 1))
    with pytest.raises(SetupError, match=r"this is Python 3\.13.*'holistic'"):
        MediaPipe().setup()


def test_linux_on_arm_is_pointed_to_holistic(pretend):
    pretend(ModuleNotFoundError("no module", name="mediapipe"), machine="aarch64")
    with pytest.raises(SetupError, match=r"Linux on ARM.*'holistic'"):
        MediaPipe().setup()


def test_each_tracker_has_its_own_graph_and_closes_it(pretend):
    events = []

    class Graph:
        def __init__(self, **options):
            events.append(options)

        def process(self, pixels):
            pass

        def close(self):
            events.append("closed")

    pretend(SimpleNamespace(solutions=SimpleNamespace(holistic=SimpleNamespace(Holistic=Graph))))
    for _ in range(2):
        MediaPipe().tracker()
    assert events == [{"model_complexity": 1}, "closed"] * 2


@pytest.mark.extras
def test_a_black_frame_has_every_landmark_missing_and_nothing_is_printed(capfd):
    pytest.importorskip("mediapipe")
    capfd.readouterr()
    rows = MediaPipe().tracker().push(Frame(np.zeros((90, 160, 3), np.uint8), 0, 0))
    assert (rows.shape, rows.dtype) == ((len(HOLISTIC), 4), np.float32)
    assert np.isnan(rows[:, :2]).all()
    assert capfd.readouterr() == ("", "")


@pytest.mark.extras
def test_it_gives_the_official_graphs_landmarks_in_pixels(shared_data, capfd):
    mediapipe = pytest.importorskip("mediapipe")
    clip = Clip("signing", shared_data / "wlasl100/videos/01384.mp4", start_s=1.0, end_s=1.15)
    source = Source(clip, VideoOptions())
    capfd.readouterr()
    found = MediaPipe().extract(source, {})
    assert capfd.readouterr() == ("", "")
    with mediapipe.solutions.holistic.Holistic() as graph:
        *_, last = [graph.process(frame.pixels) for frame in source.video]
    for points, part in (
        (MEDIAPIPE_POSE, last.pose_landmarks),
        (FACE_MESH, last.face_landmarks),
        (RIGHT_HAND, last.right_hand_landmarks),
    ):
        expected = np.array([(point.x, point.y) for point in part.landmark]) * found.size
        np.testing.assert_allclose(found.select(points).xy[-1], expected, atol=1e-3)
    assert not found.select(LEFT_HAND).found.any()
