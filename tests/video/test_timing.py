import re
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit.errors import ClipError
from slrkit.video import Video, VideoOptions, probe
from slrkit.video.timing import Timing, repair_clock
from videos import B_FRAMES, NO_B_FRAMES, OPEN_GOP, encode, numbered, numbers, opened, restamp

FORMATS = {
    "b_frames.mp4": {"options": B_FRAMES},
    "open_gop.mp4": {"options": OPEN_GOP},
    "fragments.mp4": {"options": B_FRAMES, "muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "open_gop.mkv": {"options": OPEN_GOP},
    "open_gop.ts": {"options": OPEN_GOP},
    "open_gop.avi": {"options": OPEN_GOP},
    "bare.h264": {"options": B_FRAMES},
    "b_frames.flv": {"options": B_FRAMES},
    "hevc.mov": {"codec": "libx265", "options": {"g": "12", "preset": "ultrafast"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "vp8.webm": {"codec": "libvpx", "options": {"g": "10"}},
    "wmv2.wmv": {"codec": "wmv2"},
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("plain") / "a.mp4", numbered(50), options=NO_B_FRAMES)


@pytest.mark.parametrize("name", FORMATS)
def test_a_span_holds_the_frames_of_its_time_with_their_places_in_the_file(tmp_path, name, reader):
    path = encode(tmp_path / name, numbered(75), **FORMATS[name])
    info = probe(path)
    assert (info.frames, info.duration_s, info.fps, info.truncated) == (75, 3, 25, False)
    assert numbers(opened(path, reader=reader)) == list(range(75))
    for first in (11, 24, 35, 47, 50, 70):
        frames = list(opened(path, reader=reader, start_s=first / 25, end_s=(first + 5) / 25))
        assert numbers(frames) == [f.index for f in frames] == list(range(first, first + 5))
        assert frames[0].time_s == pytest.approx(first / 25)


def test_a_variable_rate_is_sampled_by_time(plain, tmp_path):
    path = restamp(plain, tmp_path / "b.mp4", lambda n: n * 20 if n < 40 else 800 + (n - 40) * 120)
    assert numbers(opened(path, fps=5)) == [0, 10, 20, 30, 40, 42, 43, 45, 47, 48]
    assert opened(path).fps == pytest.approx(50 / 1.9)
    assert numbers(opened(path, start_s=1, end_s=1.4)) == [42, 43, 44]


def test_a_browser_recording_is_timed_by_its_frames_not_its_header(tmp_path):
    source = encode(tmp_path / "a.mp4", numbered(50), codec="libvpx-vp9")
    path = restamp(source, tmp_path / "b.webm", lambda n: n * 33 + n * 7 % 11, muxer={"live": "1"})
    info = probe(path)
    assert (info.frames, round(info.fps), info.truncated) == (50, 30, False)
    assert numbers(opened(path)) == list(range(50))


def test_time_counts_from_the_first_frame(plain, tmp_path):
    path = restamp(plain, tmp_path / "b.mkv", lambda n: 3_600_000 + n * 40)
    assert numbers(opened(path, start_s=1, end_s=1.1)) == [25, 26, 27]


def test_frames_hidden_by_an_edit_list_are_not_shown(tmp_path, reader):
    source = encode(tmp_path / "a.mp4", numbered(50), options=B_FRAMES)
    path = restamp(source, tmp_path / "b.mp4", lambda n: (n - 14) * 40)
    assert (probe(path).frames, probe(path).truncated) == (36, False)
    assert numbers(opened(path, reader=reader)) == list(range(14, 50))
    assert numbers(opened(path, reader=reader, start_s=1, end_s=1.08)) == [39, 40]


def test_b_frames_packed_as_by_divx_keep_their_order(tmp_path):
    source = encode(tmp_path / "a.avi", numbered(40), codec="mpeg4", options={"bf": "1"})
    path, start = tmp_path / "packed.avi", b"\0\0\1\xb6"
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        chunks = []
        for data, is_key in ((bytes(p), p.is_keyframe) for p in old.demux(video=0) if p.size):
            if data.startswith(start) and data[4] >> 6 == 2:  # a B-frame joins the packet before
                chunks[-1][0] += data
                data = start + b"\x50\x4f"
            chunks.append([re.sub(rb"Lavc[\d.]+", b"DivX503b1393p", data), is_key])
        for number, (data, is_key) in enumerate(chunks):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, 25), is_key
            packet.pts = packet.dts = number
            new.mux(packet)
    assert numbers(opened(path)) == list(range(40))
    assert numbers(opened(path, start_s=1, end_s=1.2)) == list(range(25, 30))


def test_joined_recordings_play_one_after_the_other(tmp_path):
    frames, path = numbered(40), tmp_path / "joined.ts"
    parts = [encode(tmp_path / f"{n}.ts", frames[n : n + 20], options=B_FRAMES) for n in (0, 20)]
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    assert probe(path).duration_s == pytest.approx(1.6)
    assert numbers(opened(path)) == list(range(40))
    assert numbers(opened(path, start_s=1.28, end_s=1.36)) == [32, 33]


def test_a_recording_that_starts_between_keyframes_starts_at_its_first_whole_frame(tmp_path):
    path = encode(tmp_path / "a.ts", numbered(50), options=OPEN_GOP)
    path.write_bytes(path.read_bytes()[188 * 12 :])
    assert probe(path).frames == 38
    assert numbers(opened(path)) == list(range(12, 50))


@pytest.mark.parametrize(
    "stamps",
    [
        [7, 8, 9, 10, 11, 12, 13, 14],
        [np.nan] * 8,
        [np.nan, 1, np.nan, np.nan, 4, 5, 6, np.nan],
        [0, 0, 2, 2, 4, 4, 6, 6],
        [5] * 8,
        [0, 1, 3, 2, 4, 5, 6, 7],
        [50, 51, 52, 53, 0, 1, 2, 3],
        [0, 1, 2, 3, 900, 901, 902, 903],
    ],
)
def test_faulty_timestamps_become_a_steady_clock(stamps):
    keys = np.ones(8, bool)
    _, timing = repair_clock(np.array(stamps, float), keys, nominal_step_s=1, max_gap_s=10)
    assert (timing.times_s.tolist(), timing.duration_s) == (list(range(8)), 8)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=40), st.integers(1, 60))
def test_each_tick_takes_the_nearest_frame(gaps_ms, fps):
    ends = np.cumsum([0, *gaps_ms]) / 1000
    times, duration = ends[:-1], ends[-1] + 0.002
    indices, _ = Timing(times, duration).sample(0, None, fps)
    assert len(indices) == max(1, round(round(duration * fps, 6)))
    for tick, index in enumerate(indices):
        assert abs(times[index] - tick / fps) <= np.abs(times - tick / fps).min() + 1e-6


def test_a_slow_video_repeats_frames_in_a_file_and_in_memory_alike(tmp_path):
    from_file = opened(encode(tmp_path / "a.mp4", numbered(4), fps=10), fps=25)
    in_memory = Video.from_frames(numbered(4), 10, VideoOptions(fps=25))
    for video in (from_file, in_memory):
        assert numbers(video) == [f.index for f in video] == [0, 0, 1, 1, 2, 2, 2, 3, 3, 3]
        assert (video.fps, video.size, len(video)) == (25, (80, 48), 10)


@pytest.mark.parametrize("fps", [None, 1])
def test_the_shortest_clip_has_one_frame(plain, tmp_path, fps):
    assert numbers(opened(plain, fps=fps, start_s=0.41, end_s=0.42)) == [10]
    assert numbers(opened(encode(tmp_path / "a.mp4", numbered(1)), fps=fps)) == [0]


def test_a_span_is_cut_at_the_end_and_refused_beyond_it(plain):
    assert numbers(opened(plain, fps=25, start_s=1.92, end_s=9)) == [48, 49]
    with pytest.raises(ClipError, match=r"starts at 2 s, outside the video, which lasts 2\.00 s"):
        opened(plain, start_s=2)
    with pytest.raises(ClipError, match="before the end"):
        opened(plain, start_s=1, end_s=0.5)
