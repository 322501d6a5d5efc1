import threading
import tracemalloc

import numpy as np
import pytest

import puppet
import slrkit
from puppet import FPS, film, rest, sign
from slrkit.inference.answers import Sign, SignStart
from slrkit.inference.latest import Latest
from slrkit.inference.live import Live


def pushed(live, frames, start_s=0.0):
    return [e for n, frame in enumerate(frames) for e in live.push(frame, start_s + n / FPS)]


def glosses(events):
    return [event.prediction.gloss for event in events if isinstance(event, Sign)]


@pytest.mark.parametrize("name", ["model", "pixel_model"])
def test_a_sign_gets_the_scores_that_predict_gives_its_frames(name, request):
    model = request.getfixturevalue(name)
    frames = film([None] * 20 + rest(1) + sign("wave") + rest(1))
    start, end = pushed(Live(model), frames, start_s=1000)
    assert (start, end.start_s, end.end_s) == (SignStart(1002), 1002, pytest.approx(1002.95))
    expected = model.predict(frames[34:66], fps=FPS)
    assert dict(end.prediction.predictions) == pytest.approx(dict(expected.predictions), abs=1e-5)


@pytest.mark.parametrize("name", ["model", "pixel_model"])
def test_uneven_mirrored_frames_in_a_reused_buffer_are_followed(name, request):
    live, rng, events = (
        Live(request.getfixturevalue(name), mirrored=True),
        np.random.default_rng(0),
        [],
    )
    frames = film([wrist for gloss in puppet.SIGNS for wrist in puppet.clip(gloss)] + rest(0.5))
    buffer = frames[0].copy()
    for n in np.flatnonzero(rng.random(len(frames)) < 0.7):
        buffer[:] = frames[n, :, ::-1]
        events += live.push(buffer, n / FPS + rng.uniform(0, 0.02))
    assert glosses(events) == list(puppet.SIGNS)
    assert live.keypoints.xy[0] == pytest.approx(puppet.points(puppet.DOWN), abs=0.5)


def test_a_new_frame_size_or_the_end_finishes_a_sign(model):
    live = Live(model)
    pushed(live, film(sign("tap")))
    assert live.signing
    larger = film(sign("wave")).repeat(2, 1).repeat(2, 2)
    assert glosses(pushed(live, larger, start_s=1)) == ["tap"]
    assert (glosses(live.finish()), live.signing, live.finish()) == (["wave"], False, [])


def test_a_sign_of_one_frame_in_a_very_slow_stream_is_answered(model):
    live, (low, high) = Live(model), film([(0, 0.3), (0, -0.5)])
    events = live.push(low, 0) + live.push(high, 1) + live.push(high, 2) + live.finish()
    assert glosses(events) == ["tap"]


def test_memory_does_not_grow_with_time(pixel_model):
    live, frames = Live(pixel_model), film(rest(30))
    tracemalloc.start()
    pushed(live, frames)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < frames.nbytes / 10


def test_a_fast_camera_loses_frames_and_the_newest_is_kept(model, monkeypatch):
    live, seen = Live(model), []
    busy, read_all = threading.Event(), threading.Event()

    def slow_push(pixels, time_s):
        seen.append(int(pixels[0, 0, 0]))
        busy.set()
        assert read_all.wait(30)
        return []

    def camera():
        for number in range(100):
            yield np.full((2, 2, 3), number, np.uint8)
            assert busy.wait(30)
        read_all.set()

    monkeypatch.setattr(live, "push", slow_push)
    assert (list(live.follow(camera())), seen, live.dropped) == ([], [0, 99], 98)


def test_a_cameras_error_reaches_the_caller(model):
    def camera():
        yield from film(rest(0.1))
        raise OSError("unplugged")

    with pytest.raises(OSError, match="unplugged"):
        list(Live(model).follow(camera()))


def test_a_closed_queue_tells_its_writer_to_stop():
    latest = Latest()
    assert latest.put("kept")
    latest.close()
    assert (latest.put("late"), list(latest)) == (False, [("kept", 0)])


@pytest.mark.parametrize(
    ("frame", "time_s", "expected"),
    [
        (np.zeros((4, 4), np.uint8), 2, r"not uint8 of shape \(4, 4\)"),
        (np.zeros((4, 4, 3)), 2, "not float64"),
        (None, 2, "not NoneType"),
        (np.zeros((4, 4, 3), np.uint8), 0.5, "time must rise"),
        (np.zeros((4, 4, 3), np.uint8), float("nan"), "time must rise"),
    ],
)
def test_a_bad_frame_is_refused_and_the_stream_goes_on(frame, time_s, expected, model):
    live = Live(model)
    pushed(live, film(sign("tap")))
    with pytest.raises(slrkit.InputError, match=expected):
        live.push(frame, time_s)
    assert glosses(pushed(live, film(rest(1)), start_s=1)) == ["tap"]


def test_a_source_that_cannot_track_says_so(openpose_model):
    with pytest.raises(slrkit.InputError, match=r"'openpose'.*can't follow a camera"):
        Live(openpose_model)
