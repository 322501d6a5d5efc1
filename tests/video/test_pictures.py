from fractions import Fraction

import av
import numpy as np
import pytest

from slrkit.errors import ClipError
from slrkit.video import Video, hdr, probe, write_video
from videos import encode, flat, opened

CORNERS = np.uint8([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]])
CARD = CORNERS.repeat(24, axis=0).repeat(32, axis=1)


def first(path, **options):
    return next(iter(opened(path, **options))).pixels.astype(int)


def corners(pixels):
    return (pixels[[4, -4]][:, [4, -4]] > 127).tolist()


def yuv(y, u, v, bits=8):
    planes = np.full((48, 64, 3), (y, u, v), np.uint8 if bits == 8 else np.uint16)
    frame = av.VideoFrame(64, 48, "yuv444p" if bits == 8 else "yuv444p10le")
    for number, plane in enumerate(frame.planes):
        plane.update(planes[..., number].tobytes())
    return frame


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_every_orientation_comes_out_upright(tmp_path, turns, flip, reader):
    path = encode(
        tmp_path / "a.mp4", [CARD] * 2, prepare=lambda s: s.set_display_rotation(90 * turns, flip)
    )
    shown = np.rot90(CARD, turns)[:, :: -1 if flip else 1]
    assert probe(path).size == opened(path).size == shown.shape[1::-1]
    assert corners(first(path, reader=reader)) == corners(shown)
    assert corners(first(path, reader=reader, mirrored=True)) == corners(shown[:, ::-1])


def test_pixels_are_made_square_before_the_picture_is_turned(tmp_path, reader):
    path = encode(
        tmp_path / "a.mp4",
        [CARD] * 2,
        tags={"sample_aspect_ratio": Fraction(3, 2)},
        prepare=lambda stream: stream.set_display_rotation(90),
    )
    pixels = first(path, reader=reader)
    assert (pixels.shape, corners(pixels)) == ((96, 48, 3), corners(np.rot90(CARD)))


def test_an_absurd_aspect_ratio_is_refused(tmp_path):
    path = encode(tmp_path / "a.mp4", [CARD], tags={"sample_aspect_ratio": Fraction(20)})
    with pytest.raises(ClipError, match="20 times as wide"):
        probe(path)


def test_a_change_of_size_keeps_the_first_size_and_the_true_shape(tmp_path):
    path, sizes = tmp_path / "all.h264", [(64, 48), (128, 96), (48, 96)]
    parts = (encode(tmp_path / "a.h264", flat((255,) * 3, size)).read_bytes() for size in sizes)
    path.write_bytes(b"".join(parts))
    white = [(frame.pixels[..., 0] > 127).sum(axis=1).tolist() for frame in opened(path)]
    assert white == [[64] * 48] * 4 + [[24] * 48] * 2


@pytest.mark.parametrize("size", [(321, 241), (500, 500), (66, 50), (64, 48), (2, 2), (1, 1)])
def test_any_size_is_written_and_read_exactly_with_clean_edges(tmp_path, size):
    for name in ("a.mp4", "b.mp4"):
        write_video(tmp_path / name, flat((200, 60, 20), size), fps=30000 / 1001)
    pixels = first(tmp_path / "a.mp4")
    assert pixels.shape == (*size[::-1], 3)
    assert np.abs(pixels - (200, 60, 20)).max() <= 4
    assert probe(tmp_path / "a.mp4").fps == pytest.approx(30000 / 1001)
    assert (tmp_path / "a.mp4").read_bytes() == (tmp_path / "b.mp4").read_bytes()


def test_a_failed_write_leaves_no_file(tmp_path):
    with pytest.raises(ValueError, match="shape"):
        write_video(tmp_path / "a.mp4", [CARD, CARD[:8]], fps=25)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("matrix", "kr", "kb"),
    [(1, 0.2126, 0.0722), (2, 0.299, 0.114), (3, 0.299, 0.114), (9, 0.2627, 0.0593)],
)
def test_colours_follow_the_tagged_matrix_and_range(tmp_path, matrix, kr, kb, full):
    r, g, b = colour = np.array([200, 60, 20])
    y = kr * r + (1 - kr - kb) * g + kb * b
    codes = np.array([y, (b - y) / (2 - 2 * kb), (r - y) / (2 - 2 * kr)])
    codes = (
        codes + np.array([0, 128, 128]) if full else codes * [219, 224, 224] / 255 + [16, 128, 128]
    )
    tags = {"colorspace": matrix, "color_range": 2 if full else 1}
    path = encode(tmp_path / "a.mp4", [yuv(*codes.round())], pix_fmt="yuv444p", tags=tags)
    assert np.abs(first(path) - colour).max() <= 3


@pytest.mark.parametrize(
    ("transfer", "signal", "expected"),
    # BT.2408 puts an 18% grey card at 38% of either signal (26 of 203 nits), and white at 75% of
    # HLG and 58% of PQ. White is rolled off to 80% of the light.
    [(18, 0.38, 108), (16, 0.38, 108), (18, 0.75, 232), (16, 0.58, 232), (18, 0, 0)],
)
def test_hdr_is_tone_mapped(tmp_path, transfer, signal, expected):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer, "color_range": 1}
    frame = yuv(round(64 + 876 * signal), 512, 512, bits=10)
    # Given fewer than three frames, x265 takes its decoding times from uninitialised memory.
    frames = [frame] * 3
    path = encode(tmp_path / "a.mov", frames, codec="libx265", pix_fmt="yuv420p10le", tags=tags)
    assert np.abs(first(path) - expected).max() <= 4


@pytest.mark.parametrize("transfer", hdr.TRANSFERS)
def test_the_table_of_colours_gives_what_the_curves_do(transfer):
    pixels = np.random.default_rng(0).integers(0, 256, (37, 50, 3), np.uint8)[:, 1:]
    assert (
        np.abs(hdr.tone_map(pixels, transfer) - hdr._converted(pixels, transfer).astype(int)).max()
        <= 1
    )


@pytest.mark.parametrize(
    ("codec", "pix_fmt", "stored", "shown"),
    [
        ("png", "gray", (90, 90, 90), (90, 90, 90)),
        ("png", "rgba", (200, 100, 0, 128), (100, 50, 0)),
        ("mjpeg", "yuvj420p", (255, 0, 0), (255, 0, 0)),
        ("libx264", "yuv420p", (255, 0, 0), (255, 0, 0)),
    ],
)
def test_every_pixel_format_becomes_rgb(tmp_path, codec, pix_fmt, stored, shown):
    path = encode(tmp_path / "a.mov", flat(stored), codec=codec, pix_fmt=pix_fmt)
    assert np.abs(first(path) - shown).max() <= 4


def test_interlaced_video_shows_one_field(tmp_path):
    combed = flat((200, 200, 200))
    combed[:, 1::2] = 40
    path = encode(tmp_path / "a.mp4", combed, options={"x264-params": "tff=1"})
    assert np.abs(first(path) - 200).max() <= 6


def test_frames_in_memory_stay_rgb_and_can_be_unmirrored():
    (frame,) = Video.from_frames([CARD], 25, mirrored=True)
    assert np.array_equal(frame.pixels, CARD[:, ::-1])
    assert frame.pixels.flags.c_contiguous


@pytest.mark.parametrize("frames", [[], [CARD / 255], [CARD[..., 0]], [CARD, CARD[:8]]])
def test_faulty_frames_in_memory_are_refused(frames):
    with pytest.raises(ClipError, match=r"no frames|shape"):
        Video.from_frames(frames, 25)
