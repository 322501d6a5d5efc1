"""The tracker's geometry and decisions, with scripted networks in place of the models."""

import cmath
import math
import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit import Keypoints
from slrkit.features.layouts import HOLISTIC, MEDIAPIPE_POSE
from slrkit.video import Frame
from slrkit_plugins.holistic.body import Smoother
from slrkit_plugins.holistic.networks import Hand, body_region, refined
from slrkit_plugins.holistic.regions import Region, planar
from slrkit_plugins.holistic.tracker import HolisticTracker

LEFT, RIGHT = 250 + 170j, 150 + 170j
BELOW_THE_FRAME = 250 + 380j


def rows_at(points):
    points = np.asarray(points)
    return np.float32(np.stack([points.real, points.imag, 0 * points.real, 1 + 0 * points.real], 1))


def body(left=LEFT, right=RIGHT, *, scale=1, shift=0):
    """A signer whose shoulders are 100 pixels apart, with knuckles at the two points."""
    points = dict.fromkeys(MEDIAPIPE_POSE, 200 + 60j)
    for side, x, knuckles in (("left", 250, left), ("right", 150, right)):
        points |= {
            f"{side}_eye": 200 + (x - 200) / 5 + 50j,
            f"{side}_shoulder": x + 120j,
            f"{side}_elbow": x + 230j,
            f"{side}_wrist": knuckles + 20j,
            f"{side}_pinky": knuckles,
            f"{side}_index": knuckles,
        }
    return rows_at(np.array([*points.values(), 200 + 290j, 200 + 20j]) * scale + shift)


def hand(knuckles, *, right):
    fingers = [x - y * 1j for x in (-14, -7, 0, 7, 14) for y in (0, 7, 14, 21)]
    return Hand(rows_at(knuckles + np.array([20j, *fingers])), right)


class Scripted:
    """Networks that find what a script says each frame holds, if it is in the region."""

    def __init__(self, script, fps=25):
        self.script, self.fps, self.calls = script, fps, Counter()

    def frames(self):
        for index in range(len(self.script)):
            yield Frame(np.broadcast_to(index, (300, 400, 3)), index / self.fps, index)

    def _scene(self, pixels, network):
        self.calls[network] += 1
        return self.script[pixels[0, 0, 0]]

    def people(self, pixels):
        bodies = self._scene(pixels, "people").get("bodies", [])
        return [body_region(*planar(rows[33:])) for rows in bodies]

    def body(self, pixels, region):
        for rows in self._scene(pixels, "body").get("bodies", []):
            if abs(planar(rows[33]) - region.centre) < 30:
                return rows.copy()
        return None

    def hand_region(self, pixels, rough):
        lost = self._scene(pixels, "hand_region").get("recrop_fails")
        return Region(rough.centre + 500 if lost else rough.centre, 80)

    def hand(self, pixels, region):
        def distance(hand):
            return abs(planar(hand.rows).mean() - region.centre)

        near = [
            hand for hand in self._scene(pixels, "hand").get("hands", []) if distance(hand) < 25
        ]
        return min(near, key=distance, default=None)

    def face_region(self, pixels, rough):
        self._scene(pixels, "face_region")
        return rough

    def face(self, pixels, region):
        self._scene(pixels, "face")
        mesh = 200 + 60j + 20 * np.exp(1j * np.arange(468))
        mesh[1] = 200 + 60j
        return rows_at(mesh)


def run(script, *, fps=25, live=False):
    networks = Scripted(script, fps)
    tracker = HolisticTracker(networks, face=True, hands=True)
    rows = map(tracker.push, networks.frames()) if live else tracker.track(networks.frames())
    found = Keypoints.from_rows(np.stack(list(rows)), HOLISTIC, fps=fps, people=tracker.people)
    return found, networks.calls


def hands_found(keypoints):
    return keypoints.select(["left_hand_wrist", "right_hand_wrist"]).found.tolist()


BOTH_HANDS = {"bodies": [body()], "hands": [hand(LEFT, right=False), hand(RIGHT, right=True)]}


@given(st.floats(-math.pi, math.pi), st.floats(10, 100), st.floats(90, 160), st.floats(90, 160))
def test_a_point_of_a_crop_maps_back_to_the_pixel_that_it_shows(angle, side, x, y):
    rows, columns = np.indices((256, 256), np.uint8)
    crop = np.empty((32, 32, 3), np.uint8)
    region = Region(complex(x, y), cmath.rect(side, angle))
    region.crop(np.dstack([columns, rows, rows]), crop, black_outside=True)
    u, v = np.meshgrid(np.arange(32) / 32, np.arange(32) / 32)
    expected_x = x + side * (math.cos(angle) * (u - 0.5) - math.sin(angle) * (v - 0.5))
    expected_y = y + side * (math.sin(angle) * (u - 0.5) + math.cos(angle) * (v - 0.5))
    np.testing.assert_allclose(crop[..., :2], np.dstack([expected_x, expected_y]), atol=0.6)
    np.testing.assert_allclose(region.to_frame(u + 1j * v), expected_x + 1j * expected_y)


@given(st.integers(0, 2**32 - 1))
def test_heat_map_refinement_matches_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    points, heat = rng.uniform(-0.2, 1.2, (12, 2)), rng.normal(-4, 2, (16, 16, 12))
    expected = points.copy()
    for index, (column, row) in enumerate((points * 16).astype(int)):
        cells = [(c, r) for c, r in np.ndindex(16, 16) if max(abs(c - column), abs(r - row)) <= 3]
        weights = [1 / (1 + math.exp(-heat[r, c, index])) for c, r in cells]
        if (column, row) in cells and max(weights) >= 0.5:
            expected[index] = np.average(cells, 0, weights) / 16
    np.testing.assert_allclose(refined(points, heat), expected, atol=1e-9)


@pytest.mark.parametrize("fps", [8, 25, 60])
def test_smoothing_damps_jitter_and_keeps_up_with_a_fast_hand_at_any_rate(fps):
    rng, wrist = np.random.default_rng(0), MEDIAPIPE_POSE.index("left_wrist")
    raw = np.stack([body(LEFT + 300 * index / fps) for index in range(2 * fps)])
    raw[:, 0, 0] += rng.normal(0, 0.5, len(raw))
    smoother = Smoother(raw[0], 0)
    smooth = np.stack([smoother.push(raw[index], index / fps) for index in range(1, len(raw))])
    assert np.diff(smooth[:, 0, 0]).std() < np.diff(raw[:, 0, 0]).std() / 3
    assert 0 < raw[-1, wrist, 0] - smooth[-1, wrist, 0] < 2


@given(st.lists(st.sampled_from([-1, 0, 0.004, 0.04, 0.125, 3]), min_size=1, max_size=20))
def test_every_frame_gets_its_row_whatever_the_timestamps(steps):
    networks = Scripted([BOTH_HANDS] * len(steps))
    frames = [
        Frame(frame.pixels, time_s, frame.index)
        for frame, time_s in zip(networks.frames(), np.cumsum(steps), strict=True)
    ]
    rows = np.stack(list(HolisticTracker(networks, face=False, hands=False).track(frames)))
    np.testing.assert_allclose(rows, [body()[:33]] * len(steps), atol=1e-3)


@pytest.mark.parametrize("live", [False, True])
def test_tracking_starts_when_a_person_appears_and_stops_when_they_leave(live):
    found, _ = run([{}] * 5 + [BOTH_HANDS] * 6 + [{}] * 4, live=live)
    assert found.found.sum(1).tolist() == [0] * 5 + [543] * 6 + [0] * 4


def test_detectors_and_recrop_rest_while_tracking_holds():
    _, calls = run([BOTH_HANDS] * 31)
    assert calls == Counter(people=1, face_region=1, hand_region=2, body=11, face=31, hand=62)


@pytest.mark.parametrize("speed", [2, 30])
def test_looking_ahead_gives_the_track_that_measuring_every_frame_gives(speed):
    # Slow movement is straight, which interpolation matches; fast movement zigzags.
    offsets = [speed * (index if speed < 10 else index % 2) for index in range(16)]
    script = [{"bodies": [body(LEFT + offset)]} for offset in offsets]
    np.testing.assert_allclose(run(script)[0].xy, run(script, live=True)[0].xy, atol=1e-3)


def test_a_long_recording_is_not_held_in_memory():
    networks, alive = Scripted([BOTH_HANDS] * 100, fps=240), weakref.WeakSet()
    frames = (alive.add(frame) or frame for frame in networks.frames())
    tracker = HolisticTracker(networks, face=True, hands=True)
    assert max(len(alive) for _ in tracker.track(frames)) <= 20


def test_a_point_with_an_estimate_is_never_missing():
    rows = body()
    rows[:, 3] = 0
    found, _ = run([{"bodies": [rows]}] * 3)
    assert found.select(MEDIAPIPE_POSE).found.all()


def test_the_largest_person_is_followed_even_after_a_larger_one_enters():
    small, large = body(scale=0.4), body(scale=1.2, shift=150)
    found, _ = run([{"bodies": [small, body()]}] * 2 + [{"bodies": [large, small, body()]}] * 40)
    np.testing.assert_allclose(found["nose"], [[200, 60]] * 42, atol=1e-3)
    assert found.people == 3


def test_a_lost_person_is_picked_up_again_in_place_of_a_larger_one():
    after = {"bodies": [body(scale=1.2, shift=150), body(shift=-40)]}
    found, _ = run([{"bodies": [body()]}, {}, after], live=True)
    np.testing.assert_allclose(found["nose"][-1], [160, 60], atol=1e-3)


def test_one_person_detected_twice_counts_once():
    assert run([{"bodies": [body(), body(shift=35)]}])[0].people == 1


def test_hands_outside_the_frame_cost_nothing():
    found, calls = run([{"bodies": [body(BELOW_THE_FRAME, BELOW_THE_FRAME - 100)]}] * 5)
    assert calls["hand"] == calls["hand_region"] == 0
    assert found.select(["left_wrist", "right_wrist"]).found.all()


def test_a_hand_that_the_recrop_misses_is_found_along_the_forearm():
    found, _ = run([BOTH_HANDS | {"recrop_fails": True}])
    assert hands_found(found) == [[True, True]]


def test_a_hand_that_jumps_between_slow_frames_is_followed():
    places = [LEFT, LEFT - 90j, LEFT + 80, LEFT]
    script = [{"bodies": [body(at)], "hands": [hand(at, right=False)]} for at in places]
    found, _ = run(script, fps=8)
    np.testing.assert_allclose(planar(found["left_hand_wrist"]), np.add(places, 20j))


@pytest.mark.parametrize("right", [False, True])
def test_a_hand_that_hides_the_other_goes_to_the_side_that_it_looks_like(right):
    scene = {"bodies": [body(205 + 170j, 195 + 170j)], "hands": [hand(200 + 170j, right=right)]}
    assert hands_found(run([scene] * 3)[0]) == [[not right, right]] * 3


def test_hands_pressed_together_are_both_kept():
    hands = [hand(202 + 170j, right=False), hand(198 + 170j, right=True)]
    found, _ = run([{"bodies": [body(205 + 170j, 195 + 170j)], "hands": hands}])
    assert hands_found(found) == [[True, True]]


def test_a_hand_that_is_not_at_the_wrist_is_refused():
    stray = hand(LEFT, right=False)
    stray.rows[0, 1] -= 60
    assert hands_found(run([{"bodies": [body()], "hands": [stray]}])[0]) == [[False, False]]
