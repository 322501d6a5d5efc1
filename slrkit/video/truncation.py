"""Telling a file that was cut short from a whole one.

FFmpeg reads most formats up to the cut and reports a normal end. Durations and frame counts in
headers are often wrong in whole files, so the evidence used here is in bytes.
"""

import os
import re
import struct
from pathlib import Path
from typing import BinaryIO

_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide")
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_EBML_HEADER, _SEGMENT, _CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
_OGG_MAX_PAGE_BYTES = 65_307


def is_cut_short(path: Path) -> bool:
    """Say whether the file's own structure shows that its end is missing."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        head = file.read(2048)
        if head[4:8] in _MP4_BOXES:
            return _mp4_is_cut(file, size)
        if head.startswith(_EBML_HEADER.to_bytes(4)):
            return _matroska_is_cut(file, size)
        if head.startswith(b"OggS"):
            file.seek(max(0, size - _OGG_MAX_PAGE_BYTES))
            return _ogg_is_cut(file.read())
        if head.startswith(b"GIF8"):
            file.seek(max(0, size - 64))
            return not file.read().rstrip(b"\0\r\n").endswith(b"\0;")
    for start, packet_bytes in ((0, 188), (4, 192)):  # MPEG-TS, and its camcorder form
        if head[start::packet_bytes].startswith(b"GGGG"):
            return size % packet_bytes != 0
    return _declared_bytes(head) > size


def _declared_bytes(head: bytes) -> float:
    """The file size that an AVI, SWF, WMV or FLV header gives, or 0."""
    if head.startswith((b"RIFF", b"FWS")):
        declared = int.from_bytes(head[4:8], "little")
        return 0 if declared == 0xFFFFFFFF else declared
    if found := re.search(re.escape(_ASF_FILE_PROPERTIES) + b".{24}(.{8})", head, re.DOTALL):
        return int.from_bytes(found[1], "little")
    if found := re.match(b"FLV.*?\x08filesize\0(.{8})", head, re.DOTALL):
        return float(struct.unpack(">d", found[1])[0])
    return 0


def _mp4_is_cut(file: BinaryIO, size: int) -> bool:
    position, indexed = 0, False
    while position + 8 <= size:
        file.seek(position)
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:
            length = int.from_bytes(file.read(8))
        indexed |= kind == b"moov"
        if length < 8:  # it runs to the end of the file
            break
        position += length
        if position > size:  # phones append data of their own, which is no box
            return kind in _MP4_BOXES
    return not indexed


def _matroska_is_cut(file: BinaryIO, size: int) -> bool:
    position, end = 0, size
    while position < end <= size:
        file.seek(position)
        head = file.read(20).ljust(20, b"\0")
        id_bytes = 9 - head[0].bit_length()
        if id_bytes > 4:  # no element, as in the blank rest of an unfinished download
            return True
        length_bytes = 9 - head[id_bytes].bit_length()
        element = int.from_bytes(head[:id_bytes])
        unknown = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(head[id_bytes : id_bytes + length_bytes]) & unknown
        position += id_bytes + length_bytes
        # A live recording leaves the outer lengths open, so the elements inside are followed.
        if element == _SEGMENT:
            end = size if length == unknown else position + length
        elif element != _CLUSTER or length != unknown:
            position += length
    return max(position, end) > size


def _ogg_is_cut(tail: bytes) -> bool:
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return True
    ends_stream, segments = page[5] & 4, page[26]
    return not ends_stream or len(page) < 27 + segments + sum(page[27 : 27 + segments])
