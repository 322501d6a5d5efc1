"""The parts of an ELAN file that say what was signed, when, and in which video."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from slrkit import InputError
from slrkit.clips import VIDEO_SUFFIXES
from slrkit.data.files import read_bytes, stem_and_suffix
from slrkit.data.names import tidy


@dataclass(frozen=True)
class Annotation:
    """A value on a tier. Its span is None if it has no times of its own or of its parent's."""

    id: str
    value: str
    span_ms: tuple[int, int] | None


@dataclass(frozen=True)
class Tier:
    participant: str | None
    annotations: list[Annotation]


@dataclass(frozen=True)
class Media:
    """A linked video: where it may be, likeliest first, and its time when the tiers start."""

    paths: list[str]
    origin_ms: int


@dataclass(frozen=True)
class Document:
    """The tiers that hold values, by name, and the linked videos."""

    tiers: dict[str, Tier]
    videos: list[Media]


def read_document(path: Path) -> Document:
    """Read an `.eaf` file, or raise InputError."""
    try:
        root = ElementTree.fromstring(read_bytes(path))
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"it starts with <{root.tag}>")
        return Document(_tiers(root), _videos(root))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not an ELAN file ({error}). Does ELAN open it?") from error


def _tiers(root: ElementTree.Element) -> dict[str, Tier]:
    spans = _spans(root)
    by_id = {tier.attrib["TIER_ID"]: tier for tier in root.iter("TIER")}
    tiers = {}
    for name, tier in by_id.items():
        annotations = [
            Annotation(id := element.attrib["ANNOTATION_ID"], value, spans.get(id))
            for element in tier.iterfind("ANNOTATION/*")
            if (value := tidy(element.findtext("ANNOTATION_VALUE", "")))
        ]
        if annotations:
            tiers[tidy(name)] = Tier(_participant(name, by_id), annotations)
    return tiers


def _participant(name: str, tiers: dict[str, ElementTree.Element]) -> str | None:
    """Return a tier's participant, or that of the nearest tier above it that has one."""
    for _ in tiers:  # A faulty file's tiers may form a loop.
        if name not in tiers:
            break
        if participant := tidy(tiers[name].get("PARTICIPANT", "")):
            return participant
        name = tiers[name].get("PARENT_REF", "")
    return None


def _spans(root: ElementTree.Element) -> dict[str, tuple[int, int]]:
    slots = {
        slot.get("TIME_SLOT_ID"): int(time)
        for slot in root.iter("TIME_SLOT")
        if (time := slot.get("TIME_VALUE"))
    }
    spans = {}
    for element in root.iter("ALIGNABLE_ANNOTATION"):
        start, end = (slots.get(element.get(f"TIME_SLOT_REF{n}")) for n in (1, 2))
        if start is not None and end is not None:
            spans[element.attrib["ANNOTATION_ID"]] = start, end
    heirs: dict[str, list[str]] = {}
    for tier in root.iter("TIER"):
        parents = {
            e.attrib["ANNOTATION_ID"]: e.attrib["ANNOTATION_REF"]
            for e in tier.iter("REF_ANNOTATION")
        }
        siblings = Counter(parents.values())
        for id, parent in parents.items():
            # Several on one tier subdivide their parent, at times that the file does not give.
            if siblings[parent] == 1:
                heirs.setdefault(parent, []).append(id)
    pending = list(spans)
    while pending:
        for id in heirs.pop(parent := pending.pop(), []):
            spans[id] = spans[parent]
            pending.append(id)
    return spans


def _videos(root: ElementTree.Element) -> list[Media]:
    videos = []
    for media in root.iter("MEDIA_DESCRIPTOR"):
        absolute, relative = (_local(media.get(f"{k}MEDIA_URL", "")) for k in ("", "RELATIVE_"))
        name = (absolute or relative).rpartition("/")[2]
        if stem_and_suffix(name)[1] in VIDEO_SUFFIXES or "video" in media.get("MIME_TYPE", ""):
            # ELAN escapes the spaces in a URL in some versions and not in others.
            paths = [
                p for path in (relative, name, absolute) if path for p in (path, unquote(path))
            ]
            videos.append(Media(paths, int(media.get("TIME_ORIGIN") or 0)))
    return videos


def _local(url: str) -> str:
    """Turn "file:///C:/a.mp4" into "C:/a.mp4", and "file:/./a.mp4" into "./a.mp4"."""
    return re.sub(r"^file:(/*(?=[A-Za-z]:|\.\.?/)|//(?=/))?", "", url.replace("\\", "/"))
