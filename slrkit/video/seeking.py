"""Reaching a frame late in a file without decoding what comes before it."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from slrkit.video.containers import open_stream
from slrkit.video.contents import Contents, packets_of, stamp_of

NumberedPackets = Iterator[tuple[int, av.Packet]]


def key_before(contents: Contents, index: int) -> int:
    """Find the last keyframe from which frame `index` can be decoded, as a packet number."""
    keys, places = contents.keys, contents.places
    usable = keys[(places[keys] <= index) & (keys <= np.argmax(places == index))]
    return int(usable[-1] if len(usable) else keys[0])


@contextmanager
def packets_from(contents: Contents, key: int) -> Iterator[tuple[VideoStream, NumberedPackets]]:
    """Open the file at packet number `key`."""
    # A packet is recognised by its timestamp, so no other may share it.
    if key > contents.keys[0] and np.count_nonzero(contents.stamps == contents.stamps[key]) == 1:
        with open_stream(contents.path) as (container, stream):
            if packets := _seek(container, stream, contents, key):
                yield stream, enumerate(packets, key)
                return
    # Reading up to it without decoding works in any file.
    with open_stream(contents.path) as (container, stream):
        yield stream, itertools.islice(enumerate(packets_of(container, stream)), key, None)


def _seek(
    container: InputContainer, stream: VideoStream, contents: Contents, key: int
) -> Iterator[av.Packet] | None:
    """Seek to a little before a packet, as formats without an index land only roughly."""
    stamp, second = contents.stamps[key], 1 / float(stream.time_base or 1)
    with suppress(av.FFmpegError, OSError, OverflowError):
        container.seek(int(stamp - second), stream=stream)
        packets = packets_of(container, stream)
        for packet in packets:
            if stamp_of(packet) == stamp and packet.size == contents.sizes[key]:
                return itertools.chain([packet], packets)
            if not stamp_of(packet) <= stamp + second:
                break
    return None
