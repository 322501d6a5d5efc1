import contextlib
import socket
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit.errors import ClipError
from slrkit.video import containers, probe
from videos import B_FRAMES, NO_B_FRAMES, encode, flat, numbered, numbers, opened, restamp

NOISE = np.random.default_rng(0).integers(0, 256, (30, 48, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("index_last.mp4", {}),
        ("index_first.mp4", {"muxer": {"movflags": "faststart"}}),
        ("fragments.mp4", {"muxer": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.mkv", {}),
        ("live.mkv", {"muxer": {"live": "1"}}),
        ("a.avi", {}),
        ("a.flv", {}),
        ("a.ts", {}),
        ("a.wmv", {"codec": "wmv2"}),
        ("a.swf", {"codec": "flv"}),
        ("a.ogv", {"codec": "libvpx"}),
        ("a.gif", {"codec": "gif", "pix_fmt": "rgb8"}),
    ],
)
def test_a_file_cut_short_never_passes_as_whole(tmp_path, name, settings):
    path = encode(tmp_path / name, NOISE, **settings)
    assert (probe(path).frames, probe(path).truncated) == (30, False)
    whole = path.read_bytes()
    for share in (0.51, 0.9):
        path.write_bytes(whole[: int(len(whole) * share) | 1])
        with pytest.raises(ClipError, match="ends early"):
            opened(path)
        if name != "index_last.mp4":
            assert probe(path).truncated


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_download_whose_rest_is_blank_never_passes_as_whole(tmp_path, name):
    path = encode(tmp_path / name, NOISE, muxer={"movflags": "faststart"})
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(ClipError, match=r"ends early|damaged"):
        list(opened(path))


def test_data_after_a_whole_file_is_no_fault(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(3))
    path.write_bytes(path.read_bytes() + b"a phone's own trailer")
    assert numbers(opened(path)) == [0, 1, 2]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_damage_is_reported_and_spans_after_it_do_not_decode_it(tmp_path, monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    path = encode(tmp_path / "a.mp4", NOISE, options=B_FRAMES)
    expected = [frame.pixels for frame in opened(path)]
    content = bytearray(path.read_bytes())
    content[3000:9000] = bytes(6000)
    path.write_bytes(content)
    with pytest.raises(ClipError, match=r"damaged near 0\."):
        list(opened(path))
    assert np.array_equal([frame.pixels for frame in opened(path, start_s=0.8)], expected[20:])


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    names = ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.flv"]
    return [encode(folder / name, numbered(20), options=B_FRAMES) for name in names]


@given(st.integers(0, 2**32))
def test_a_mangled_file_gives_all_its_frames_or_a_clip_error(samples, seed):
    random = np.random.default_rng(seed)
    for sample in samples:
        content = np.frombuffer(sample.read_bytes(), np.uint8).copy()
        content[random.integers(len(content), size=8)] = random.integers(256, size=8)
        path = sample.with_stem(str(seed))
        path.write_bytes(content)
        with contextlib.suppress(ClipError):
            video = opened(path)
            assert [frame.pixels.shape[1::-1] for frame in video] == [video.size] * len(video)


@pytest.mark.parametrize("name", ["x.mp4", "x.swf"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty file"),
        (b"<html>Not found</html>", "a web page, not a video"),
        (b"\xef\xbb\xbf\n<!DOCTYPE html>" + b"<p>Gone</p>" * 999, "a web page, not a video"),
        (b'{"error": 404}', "text, not a video"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (bytes(5000), "not a video in a known format"),
    ],
    ids=["empty", "page", "long page", "json", "pointer", "zeros"],
)
def test_what_is_not_a_video_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ClipError, match=cause):
        probe(tmp_path / name)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(ClipError, match="no such file"):
        probe(tmp_path / "a.mp4")
    with pytest.raises(ClipError, match="not a regular file"):
        probe(tmp_path)


@pytest.mark.parametrize("cover", [False, True])
def test_sound_is_not_video_even_with_cover_art(tmp_path, cover):
    path = tmp_path / "a.mp4"
    with av.open(str(path), "w") as container:
        sound = container.add_stream("aac", rate=8000, layout="mono")
        if cover:
            art = container.add_stream("png", width=64, height=48, pix_fmt="rgb24")
            art.disposition = av.stream.Disposition.attached_pic.value
            container.mux(art.encode(av.VideoFrame.from_ndarray(NOISE[0])) + art.encode())
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux(sound.encode(frame) + sound.encode())
    with pytest.raises(ClipError, match="sound only"):
        probe(path)


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = encode(
        tmp_path / "a.avi", numbered(3), prepare=lambda s: s.metadata.update(title="cafe")
    )
    assert b"cafe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert numbers(opened(path)) == [0, 1, 2]


@pytest.mark.parametrize("name", ["données/手话/mañana 1.mp4", "100%d.MP4", "-i", "wrong.png"])
def test_any_file_name_is_read(tmp_path, name, reader):
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    encode(tmp_path / "a.mp4", numbered(3)).rename(path)
    assert numbers(opened(path, reader=reader)) == [0, 1, 2]


def test_no_file_leads_to_another_file_or_to_the_network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "other.ts", numbered(3))
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        for target in ("other.ts", f"http://{address}/a.ts"):
            for text in (playlist.format(target), f"ffconcat version 1.0\nfile '{target}'\n"):
                for path in (Path("a.mp4"), Path("a.m3u8")):
                    path.write_text(text)
                    with pytest.raises(ClipError, match="a playlist, not a video"):
                        probe(path)
        for name in (
            f"http://{address}/a.ts",
            f"tcp:{address}",
            "concat:other.ts",
            "file:other.ts",
        ):
            with pytest.raises(ClipError):
                probe(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_long_video_is_refused_but_its_spans_are_read(tmp_path):
    source = encode(tmp_path / "a.mp4", numbered(60), options=NO_B_FRAMES)
    path = restamp(source, tmp_path / "hour.mkv", lambda n: n * 60_000)
    with pytest.raises(ClipError, match=r"lasts 60\.0 minutes.*limit of 15 minutes"):
        opened(path, fps=25)
    assert numbers(opened(path, start_s=3300, end_s=3420)) == [55, 56]


def test_frames_above_8k_are_refused(tmp_path):
    with pytest.raises(ClipError, match="8200x16, above the limit of 8K"):
        probe(encode(tmp_path / "a.mp4", flat((0, 0, 0), (8200, 16))))


def test_an_absurd_frame_rate_is_refused(tmp_path):
    with pytest.raises(ClipError, match="limit of 2,000 a second"):
        probe(encode(tmp_path / "a.mp4", numbered(9), fps=30_000))


def test_real_clips_are_whole(shared_data):
    infos = [probe(path) for path in (shared_data / "wlasl100" / "videos").iterdir()]
    assert (len(infos), sum(info.frames for info in infos)) == (769, 48_087)
    assert not any(info.truncated for info in infos)
    path = shared_data / "odd-videos" / "metadata-not-utf8.mp4"
    with av.open(str(path), **containers._ANY_TAGS) as file:
        assert sum(1 for _ in opened(path)) == sum(1 for _ in file.decode(video=0))
