"""A video file's table of contents, built from its packets and its first frame."""

import itertools
import math
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.video.stream import VideoStream

from slrkit.errors import ClipError
from slrkit.video import limits
from slrkit.video.containers import explain_unreadable, open_stream
from slrkit.video.pictures import Display
from slrkit.video.timing import Timing, repair_clock
from slrkit.video.truncation import is_cut_short

_BROADCAST_MAX_GAP_S = 10  # as in FFmpeg, for formats whose clock may jump
_MAX_PACKETS_BEFORE_PICTURE = 2000
_MAX_PLACEHOLDER_BYTES = 19  # DivX and Xvid mark some packets without a picture as keyframes
_FREELY_ORDERED_CODECS = ("h264", "hevc")


@dataclass(frozen=True, eq=False)
class Contents:
    """What a file holds. Its N video packets are numbered in stored order.

    Attributes:
        stamps: (N,) float64, each packet's timestamp in the stream's units; NaN if it has none.
        sizes: (N,) each packet's bytes.
        places: (N,) the index of each packet's frame; -1 if it is never shown, as when an edit
            list hides it.
        keys: The numbers of the packets at which decoding can start, rising.
    """

    path: Path
    stamps: np.ndarray
    sizes: np.ndarray
    places: np.ndarray
    keys: np.ndarray
    timing: Timing
    display: Display
    truncated: bool

    @property
    def stored_places(self) -> np.ndarray:
        """What `places` is if frames are shown in the order in which they are stored."""
        shown = self.places >= 0
        return np.where(shown, np.cumsum(shown) - 1, -1)

    def hides_order(self, stream: VideoStream) -> bool:
        """Say whether frames may be stored out of order with no timestamps to show it."""
        if not stream.codec_context.has_b_frames:
            return False
        if stream.name == "mpeg4":  # DivX and Xvid pack a B-frame into its neighbour's packet
            return True
        return stream.name in _FREELY_ORDERED_CODECS and np.array_equal(
            self.places, self.stored_places
        )


def read_contents(path: Path) -> Contents:
    """Scan a file, or raise ClipError. The spans of one recording share one scan."""
    try:
        status = path.stat()
    except OSError:
        return _scan(path)
    except ValueError as error:
        raise ClipError(f"not a valid file name: {error}") from error
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _scan_once(path.absolute(), version)


def packets_of(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """Read on through the packets that `Contents` numbers."""
    return (packet for packet in container.demux(stream) if packet.size)


def stamp_of(packet: av.Packet) -> float:
    """Give a packet's timestamp, or NaN."""
    stream = packet.stream
    # AVI stores only the time of decoding, and for these codecs FFmpeg can't work out the other.
    guessed = stream.container.format.name == "avi" and stream.name in _FREELY_ORDERED_CODECS
    stamp = packet.dts if guessed or packet.pts is None else packet.pts
    return math.nan if stamp is None else stamp


@lru_cache(maxsize=16)
def _scan_once(path: Path, version: tuple[int, ...]) -> Contents:
    return _scan(path)


def _scan(path: Path) -> Contents:
    with open_stream(path, quick=True) as (container, stream):
        table, opening, broken_off = _list_packets(container, stream)
        if opening is None:
            raise ClipError(explain_unreadable(path))
        stamps, sizes, is_key, shown = table[0], table[1], table[2] > 0, table[3] == 0
        start = int(is_key.argmax())
        shown[:start] = False
        # Most files open with the frame that is shown first, so that one packet is enough.
        plain = start == 0 and shown[0] and not (stamps[1:4] < stamps[0]).any()
        first = _first_frame(stream, [opening], 0) if plain else None
        display = Display.of(stream, first) if first else None
        tick_s = float(stream.time_base or 0)
        rate = stream.guessed_rate or 0
        nominal_step_s = float(1 / rate) if 1 <= rate <= 240 else 1 / 25
        if len(stamps) == 1 and opening.duration:
            nominal_step_s = max(opening.duration * tick_s, 1 / 240)
        may_jump = bool(container.format.flags & cast(int, Flags.ts_discont.value))

    if display is None:
        with open_stream(path) as (container, stream):
            first = _first_frame(stream, packets_of(container, stream), start)
            if first is None:
                raise ClipError(explain_unreadable(path))
            display = Display.of(stream, first)
        number = first.pts or 0
        if shown[start] or not shown[number]:
            # A recording cut out of a longer one opens with frames that need what was cut off.
            near = slice(number + 32)
            shown[near] &= ~(stamps[near] < stamps[number])
            shown[number] = True

    places = np.full(len(stamps), -1)
    places[shown], timing = repair_clock(
        stamps[shown] * tick_s,
        is_key[shown],
        nominal_step_s=nominal_step_s,
        max_gap_s=_BROADCAST_MAX_GAP_S if may_jump else math.inf,
    )
    if len(timing.times_s) > limits.MAX_SOURCE_FPS * timing.duration_s:
        raise ClipError(
            f"its timestamps put {len(timing.times_s):,} frames in {timing.duration_s:.2g} s, "
            f"above the limit of {limits.MAX_SOURCE_FPS:,} a second; convert it at its true rate"
        )
    is_key &= sizes > _MAX_PLACEHOLDER_BYTES
    is_key[start] = True
    truncated = broken_off or is_cut_short(path)
    return Contents(path, stamps, sizes, places, np.flatnonzero(is_key), timing, display, truncated)


def _list_packets(
    container: InputContainer, stream: VideoStream
) -> tuple[np.ndarray, av.Packet | None, bool]:
    """Read every packet.

    Returns:
        (4, N) rows of timestamp, bytes, keyframe and hidden; the first packet; and whether the
        stream breaks off.
    """
    values = array("d")
    opening = None
    broken_off = False
    try:
        for number, packet in enumerate(packets_of(container, stream)):
            if number == 0:
                opening = packet
            elif number == limits.MAX_FILE_FRAMES:
                raise ClipError(f"it has over {number:,} frames, a file's limit; cut it into parts")
            values.extend((stamp_of(packet), packet.size, packet.is_keyframe, packet.is_discard))
            broken_off = packet.is_corrupt
    except (av.FFmpegError, OSError):
        broken_off = True
    table = np.frombuffer(values).reshape(-1, 4).T
    if "mp4" in container.format.name:  # its index lists every packet, empty ones too
        index = stream.index_entries
        broken_off |= len(index) > len(table[0]) and sum(e.size > 0 for e in index) > len(table[0])
    return table, opening, broken_off


def _first_frame(
    stream: VideoStream, packets: Iterable[av.Packet], start: int
) -> av.VideoFrame | None:
    """Decode one frame for its size and tags. Its `pts` is its packet's number."""
    codec = stream.codec_context
    codec.options["skip_loop_filter"] = "all"
    for number, packet in itertools.islice(
        enumerate(packets), start, start + _MAX_PACKETS_BEFORE_PICTURE
    ):
        packet.pts = number
        with suppress(av.FFmpegError):
            for frame in codec.decode(packet):
                return frame
    with suppress(av.FFmpegError):
        for frame in codec.decode(None):
            return frame
    return None
