"""Opening a video file so that FFmpeg reads that file and nothing else."""

import math
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.stream import VideoStream

from slrkit.errors import ClipError
from slrkit.video import limits
from slrkit.video.truncation import is_cut_short

# Only formats that hold their own pictures: playlists, scripts and image sequences name other
# files. The sound formats are here to be told apart from files that are not media at all.
_VIDEO_FORMATS = "mov,matroska,avi,flv,live_flv,swf,asf,ogg,mpeg,mpegts,mxf,dv,rm,nut,ivf,gif,apng"
_BARE_STREAMS = "h264,hevc,m4v,mpegvideo,yuv4mpegpipe"
_SOUND_FORMATS = "mp3,aac,wav,flac"
# Before version 19, PyAV refuses tags that are not UTF-8 unless told otherwise.
_ANY_TAGS: dict = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_CONFINED = {
    "format_whitelist": f"{_VIDEO_FORMATS},{_BARE_STREAMS},{_SOUND_FORMATS}",
    "protocol_whitelist": "none",
}
# Decoders count the padding around a picture.
_BOUNDED = {"max_pixels": str(2 * limits.MAX_PIXELS)}
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_IMPOSTORS = {
    rb"\Z": "empty file",
    rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|\[playlist|.*<MPD\b)": "a playlist, not a video",
    rb"(\xef\xbb\xbf)?\s*<[!?a-z]": "a web page, not a video",
    rb"version https://git-lfs": "a Git LFS pointer, not a video; run 'git lfs pull'",
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP": "a picture, not a video",
    rb"[^\x00-\x08\x0e-\x1f]+\Z": "text, not a video",
}


@contextmanager
def open_stream(path: Path, *, quick: bool = False) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Open a file's video stream. Whatever fails inside the block becomes a ClipError.

    Args:
        quick: Don't let FFmpeg decode the first frames to learn the stream's parameters.
    """
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ClipError("not a regular file")
        # Given an open file, FFmpeg never reads its name as a protocol or a pattern.
        with path.open("rb") as file:
            try:
                container = av.open(
                    file,
                    "r",
                    container_options=_CONFINED,
                    options=_BOUNDED | ({"skip_frame": "all"} if quick else {}),
                    **_ANY_TAGS,
                )
            except (av.FFmpegError, OSError) as error:
                raise ClipError(explain_unreadable(path)) from error
            with container:
                yield container, _choose_stream(container, path)
    except av.FFmpegError as error:
        raise ClipError(f"damaged: {error.strerror}") from error
    except FileNotFoundError as error:
        raise ClipError("no such file") from error
    except OSError as error:
        raise ClipError(f"can't be read: {error.strerror}") from error


def explain_unreadable(path: Path) -> str:
    """Say why a file gives no frame."""
    with path.open("rb") as file:
        head = file.read(1024)
    for pattern, cause in _IMPOSTORS.items():
        if re.match(pattern, head, re.IGNORECASE | re.DOTALL):
            return cause
    if is_cut_short(path):
        return "ends early: no frame can be read; copy or download it again"
    return "not a video in a known format, or damaged: no frame can be read"


def _choose_stream(container: InputContainer, path: Path) -> VideoStream:
    moving = [stream for stream in container.streams.video if not stream.disposition & _STILLS]
    if not moving:
        sound_only = container.streams.audio and not is_cut_short(path)
        raise ClipError("sound only, with no video" if sound_only else explain_unreadable(path))
    decodable = [stream for stream in moving if stream.codec_context is not None]
    if not decodable:
        cause = "its video codec is not supported; convert it to H.264"
        raise ClipError(explain_unreadable(path) if is_cut_short(path) else cause)
    chosen = max(
        decodable,
        key=lambda s: (s.frames != 1, Disposition.default in s.disposition, math.prod(_size(s))),
    )
    limits.check_size(*_size(chosen))
    for stream in container.streams:
        if stream is not chosen:
            stream.discard = Discard.all
    chosen.codec_context.options = dict(_BOUNDED)
    chosen.codec_context.thread_count = 1
    return chosen


def _size(stream: VideoStream) -> tuple[int, int]:
    return stream.codec_context.width, stream.codec_context.height
