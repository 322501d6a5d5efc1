"""Decoding chosen frames with PyAV."""

import itertools
import os
from collections.abc import Iterator

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from slrkit.errors import ClipError
from slrkit.opencv import cv2
from slrkit.video import limits
from slrkit.video.contents import Contents
from slrkit.video.seeking import NumberedPackets, key_before, packets_from

_MAX_THREADS = 4
_MAX_EMPTY_TAIL = 2  # packets with no picture, such as end markers, that may close a whole file
# Matrices by their numbers in ITU-T H.273. The scaler refuses all but these.
_SCALER_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}
_UNSPECIFIED, _BT2020, _BT2020_CONSTANT_LUMINANCE = 2, 9, 10


def read(contents: Contents, indices: np.ndarray) -> Iterator[np.ndarray]:
    """Yield (H, W, 3) uint8 RGB, as stored, for each of the rising frame `indices`."""
    key = key_before(contents, indices[0])
    frames = _choose(contents, key, indices)
    try:
        frames = itertools.chain([next(frames)], frames)
    except ClipError:
        if key == contents.keys[0]:
            raise
        frames = _choose(contents, contents.keys[0], indices)  # not every marked keyframe is one
    scaler = VideoReformatter()
    for frame in frames:
        yield _to_rgb(frame, scaler)


def _choose(contents: Contents, key: int, indices: np.ndarray) -> Iterator[av.VideoFrame]:
    """Pick frames out of the decoded stream.

    A packet may hold no picture (a dropped frame, a second field): the one before stays on show.
    """
    position, previous, held = 0, -1, None
    for index, frame in _decode(contents, key):
        if index <= previous:
            raise _damaged(contents, previous, "its timestamps contradict the order of its frames")
        while indices[position] <= index:
            chosen = frame if indices[position] == index else held
            if chosen is None:
                raise _damaged(contents, indices[position])
            yield chosen
            position += 1
            if position == len(indices):
                return
        previous, held = index, frame
    if held is None or len(contents.timing.times_s) - 1 - previous > _MAX_EMPTY_TAIL:
        raise _damaged(contents, indices[position])
    yield from itertools.repeat(held, len(indices) - position)


def _decode(contents: Contents, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decode from packet number `key` on, and give each frame its index in the file."""
    with packets_from(contents, key) as (stream, packets):
        if contents.hides_order(stream):
            yield from _decode_by_counting(contents, key)
            return
        # A decoder that never reorders gives frames as they are stored, whatever their stamps.
        places = contents.places if stream.codec_context.has_b_frames else contents.stored_places
        for number, frame in _frames(contents, stream, packets, key):
            if places[number] >= 0:
                yield int(places[number]), frame


def _decode_by_counting(contents: Contents, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
    """Index frames by the order in which they come out, as H.264 in AVI needs.

    Starting a keyframe early makes sure that every frame stored from `key` on comes out.
    """
    keys, shown = contents.keys, contents.places >= 0
    earlier = keys[max(0, int(np.searchsorted(keys, key)) - 1)]
    shown_before: np.ndarray = np.cumsum(shown) - shown
    index = -1
    with packets_from(contents, earlier) as (stream, packets):
        for number, frame in _frames(contents, stream, packets, earlier):
            if number >= key and shown[number]:
                # Each keyframe puts the count right, should a packet have given no frame.
                own_key = keys[np.searchsorted(keys, number, side="right") - 1]
                index = max(index + 1, int(shown_before[own_key]))
                yield index, frame


def _frames(
    contents: Contents, stream: VideoStream, packets: NumberedPackets, key: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decode packets, and give each frame its packet's number."""
    codec, places = stream.codec_context, contents.places
    codec.thread_type, codec.thread_count = "AUTO", _threads()
    number = key
    try:
        for number, packet in itertools.chain(packets, [(len(places) - 1, None)]):
            if packet is not None:
                packet.pts = number
            for frame in codec.decode(packet):
                origin = number if frame.pts is None else frame.pts
                if origin >= len(places):
                    raise ClipError("it changed while it was being read")
                if key > contents.keys[0] and places[origin] < places[key]:
                    continue  # shown before the keyframe, so it needs frames that were skipped
                if frame.is_corrupt and places[origin] >= 0:
                    raise _damaged(contents, places[origin])
                yield origin, frame
    except av.FFmpegError as error:
        raise _damaged(contents, places[min(number, len(places) - 1)]) from error


def _threads() -> int:
    """Keep to the share of the machine that a worker process is given."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(_MAX_THREADS, max(1, int(share)) if share.isdecimal() else os.cpu_count() or 1)


def _damaged(contents: Contents, index: int, cause: str = "a frame can't be decoded") -> ClipError:
    time_s = contents.timing.times_s[max(0, index)]
    return ClipError(f"damaged near {time_s:.1f} s: {cause}; copy it again, or convert it")


def _to_rgb(frame: av.VideoFrame, scaler: VideoReformatter) -> np.ndarray:
    """Convert by the frame's own matrix and range; what is transparent turns black."""
    limits.check_size(frame.width, frame.height)
    if frame.colorspace not in _SCALER_MATRICES:
        constant = frame.colorspace == _BT2020_CONSTANT_LUMINANCE
        frame.colorspace = _BT2020 if constant else _UNSPECIFIED
    has_alpha = frame.format.has_palette or any(c.is_alpha for c in frame.format.components)
    try:
        pixels = scaler.reformat(
            frame, format="rgba" if has_alpha else "rgb24", interpolation="BICUBIC", threads=1
        ).to_ndarray()
    except av.FFmpegError as error:
        raise ClipError(f"its pixel format, {frame.format.name}, can't be shown") from error
    if has_alpha:
        return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_RGBA2RGB)
    return pixels
