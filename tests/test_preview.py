import av
import cv2
import numpy as np
import pytest

import slrkit
from slrkit.features.layouts import HOLISTIC, Layout
from slrkit.features.skeleton import Skeleton
from slrkit.previews.panels import TILE_PX, view_panels
from slrkit.recipes.recipe import load_recipe
from slrkit.video import VideoOptions
from stored_keypoints import signer


@pytest.fixture(scope="module")
def video(small_demo):
    return small_demo / "videos" / "move-wave-00.mp4"


def tile(view, points=(), frame=0):
    [panel] = view_panels({"": view}, points)
    return next(panel.tiles([frame]))


def cell(sheet, row, column):
    top, left = 48 + row * (TILE_PX + 24), 4 + column * (TILE_PX + 4)
    return sheet[top : top + TILE_PX, left : left + TILE_PX]


def test_a_sheet_shows_what_the_stream_receives(video, tmp_path, cli):
    out = tmp_path / "sheet.png"
    done = cli("preview", "baseline1", video, "--preset", "quick", "--out", out, "--columns", 3)
    assert (done.exit_code, done.stdout) == (0, f"{out}\n")
    sheet = cv2.imread(str(out), cv2.IMREAD_COLOR_RGB)
    recipe = load_recipe("baseline1", preset="quick")
    steps = {name: part.to_document() for name, part in recipe.features.items()}
    features = slrkit.extract_features([video], steps, fps=recipe.header.video.fps)[str(video)]
    stream = recipe.streams["rgb"].component
    view = stream.test_view(stream.prepare({"signer": features["signer"]}))
    middle = cv2.resize(view[len(view) // 2], (TILE_PX, TILE_PX), interpolation=cv2.INTER_NEAREST)
    assert np.array_equal(cell(sheet, 1, 1), middle)
    assert cell(sheet, 2, 1).shape == middle.shape and not np.array_equal(cell(sheet, 2, 1), middle)


def test_a_video_has_a_frame_for_each_of_the_clips_and_a_column_for_each_stream(video, tmp_path):
    settings = {"streams.tssi": {"use": "tssi"}}
    out = slrkit.preview("ours2", video, preset="quick", settings=settings, out=tmp_path / "p.mp4")
    with av.open(str(out)) as container:
        frames = list(container.decode(video=0))
    assert len(frames) == len(slrkit.extract_features([video], fps=8)[str(video)]["keypoints"])
    assert (frames[0].width // TILE_PX, frames[0].height // TILE_PX) == (4, 2)


def test_rightward_flow_is_red_and_leftward_cyan():
    flow = np.zeros((1, 8, 8, 2), np.float32)
    flow[0, :, :4, 0], flow[0, :, 4:, 0] = 3, -3
    codes = slrkit.Flow.collect(flow, fps=1, lossless=True).codes()
    for view in (flow, codes):
        assert tile(view)[100, [10, 200]].tolist() == [[255, 0, 0], [0, 255, 255]]


@pytest.mark.parametrize("shape", [(1,), (12,), (5, 7), (5, 7, 2), (5, 7, 3), (2, 3, 4, 5, 6)])
def test_a_view_of_any_shape_can_be_drawn(shape):
    view = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    assert tile(view).shape == (TILE_PX, TILE_PX, 3)


def test_a_skeleton_joins_only_the_landmarks_that_were_found():
    strokes = Skeleton(signer(HOLISTIC, 1, size=(100, 100))).strokes(0)
    assert [points.round().tolist() for part, points in strokes if len(points) > 1] == [
        [[60, 45], [40, 45]],
        [[60, 45], [65, 70], [62, 90]],
        [[40, 45], [35, 70], [45, 60]],
    ]
    own = slrkit.Keypoints.from_rows([[[1, 2, 1], [3, 4, 0]]], Layout("own", ("a", "b")), fps=1)
    assert [points.tolist() for _, points in Skeleton(own).strokes(0)] == [[[1, 2]]]


def test_nothing_is_overwritten_and_a_bad_clip_is_named(video, tmp_path, cli):
    (mine := tmp_path / "mine.mp4").write_text("<html>")
    for words, expected in [
        ((video, "--out", mine), "add --overwrite"),
        ((mine, "--out", mine, "--overwrite"), "would be overwritten"),
        ((video, "--out", tmp_path / "p.gif"), "ends in one of"),
        ((tmp_path / "gone.mp4", "--out", tmp_path / "p.png"), "gone.mp4: there is no such file"),
        ((mine, "--out", tmp_path / "p.png", "--set", "features.keypoints.use=openpose"), "mine"),
    ]:
        done = cli("preview", "baseline1", *words)
        assert done.exit_code == 2 and expected in done.stderr
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "<html>")


def test_a_crops_region_holds_the_hand_and_is_drawn(video, tmp_path):
    features = slrkit.extract_features([video], fps=8)[str(video)]
    source = slrkit.Source(slrkit.Clip("clip", video), VideoOptions(fps=8))
    boxes = slrkit.create("extractor", "hand_crop").regions(source, features)
    wrist = features["keypoints"]["right_hand_wrist"]
    assert ((boxes[:, :2] < wrist) & (wrist < boxes[:, 2:])).all()

    def green(recipe):
        out = slrkit.preview(recipe, video, preset="quick", out=tmp_path / f"{recipe}.png")
        red, green, blue = cell(cv2.imread(str(out), cv2.IMREAD_COLOR_RGB), 0, 0).T.astype(int)
        return np.count_nonzero((green > red + 60) & (green > blue + 40))

    assert green("ours1") > 200 and green("tssi") == 0


def test_augmentation_inside_a_network_is_shown(video):
    features = slrkit.extract_features([video])[str(video)]
    stream = slrkit.create("stream", "lite")
    view = stream.test_view(stream.prepare(features))
    scored, again, trained = (stream.picture(view, training=t) for t in (False, False, True))
    assert np.array_equal(scored.xy, again.xy) and not np.allclose(scored.xy, trained.xy)
    for point in ("nose", "right_hand_index_finger_tip", "left_hand_wrist"):
        expected = features["keypoints"].body_centred()[point].mean(0)
        assert scored[point].mean(0) == pytest.approx(expected, abs=0.06)
