"""Decoding chosen frames with decord.

decord never sees the file. It is handed the packets that are needed, rewrapped in memory with a
plain clock and no orientation that it knows, so its own seeking, timing and rotation play no part.
"""

import ctypes
import importlib
import io
import itertools
from collections.abc import Iterator
from fractions import Fraction
from types import ModuleType

import av
import numpy as np

from slrkit.errors import ClipError, missing_extra
from slrkit.video.containers import open_stream
from slrkit.video.contents import Contents
from slrkit.video.seeking import key_before, packets_from

_FRAMES_PER_PIECE = 1000
_AVI_ONLY_CODECS = {"flv", "h263", "msmpeg4v2", "vc1", "wmv1", "wmv2", "wmv3"}


def import_decord() -> ModuleType:
    """Import decord without its side effects, or raise SetupError."""
    # It loads its old FFmpeg and C++ symbols for the whole process, which crashes libraries
    # that are imported later, PyAV and torch among them.
    scope = ctypes.RTLD_GLOBAL
    ctypes.RTLD_GLOBAL = ctypes.RTLD_LOCAL  # type: ignore[misc]
    try:
        return importlib.import_module("decord")
    except ImportError as error:
        raise missing_extra("decord", "The video reader 'decord'") from error
    finally:
        ctypes.RTLD_GLOBAL = scope  # type: ignore[misc]


def read(contents: Contents, indices: np.ndarray) -> Iterator[np.ndarray]:
    """Yield (H, W, 3) uint8 RGB, as stored, for each of the rising frame `indices`."""
    decord = import_decord()
    for _, group in itertools.groupby(indices, lambda i: (i - indices[0]) // _FRAMES_PER_PIECE):
        wanted = list(group)
        try:
            piece, places = _rewrap(contents, wanted[0], wanted[-1])
            reader = decord.VideoReader(piece, num_threads=1)
            for place in places[: places.index(wanted[-1]) + 1]:
                pixels = reader.next()
                if place in wanted:
                    yield pixels.asnumpy()
        except (decord.DECORDError, RuntimeError, ValueError, StopIteration) as error:
            raise ClipError("decord can't decode it; try the video reader 'pyav'") from error


def _rewrap(contents: Contents, first: int, last: int) -> tuple[io.BytesIO, list[int]]:
    """Copy the packets for frames `first` to `last`, and list the frames that they decode to."""
    places = contents.places
    with open_stream(contents.path) as (_, stream):
        key = contents.keys[0] if contents.hides_order(stream) else key_before(contents, first)
        wrapper = "avi" if stream.name in _AVI_ONLY_CODECS else "matroska"
    needed = np.flatnonzero((places >= 0) & (places <= last))[-1]
    stop = min([*contents.keys[contents.keys > needed][:1], needed + 17, len(places)])
    numbers = np.arange(key, stop)
    # Frames hidden by an edit list are decoded too, and only their timestamps place them.
    order = places[numbers] if (places[numbers] >= 0).all() else contents.stamps[numbers]
    kept = (order >= order[0]) | (places[numbers] >= first)
    numbers = numbers[kept][np.argsort(order[kept], kind="stable")]
    ticks = {number: tick for tick, number in enumerate(numbers.tolist())}
    delay = max(rank - ticks[number] for rank, number in enumerate(sorted(ticks)))

    piece = io.BytesIO()
    with (
        packets_from(contents, key) as (stream, packets),
        av.open(piece, "w", wrapper) as output,
    ):
        copy = output.add_stream_from_template(stream, opaque=True)
        wanted = (item for item in itertools.islice(packets, stop - key) if item[0] in ticks)
        for rank, (number, packet) in enumerate(wanted):
            packet.stream, packet.time_base, packet.duration = copy, Fraction(1, 25), 1
            packet.dts, packet.pts = rank - delay, ticks[number]
            output.mux(packet)
    piece.seek(0)
    return piece, places[numbers].tolist()
