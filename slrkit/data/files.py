"""Finds a data set's files, however its disk spells their names."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from slrkit.clips import KEYPOINT_SUFFIXES, VIDEO_SUFFIXES
from slrkit.data.names import composed
from slrkit.errors import InputError

MAX_ANNOTATION_BYTES = 256 << 20
# A layout has a few folders side by side. Where there are more, they are glosses or clips.
_MAX_LAYOUT_FOLDERS = 32
_LITTER = frozenset(
    {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
)


def read_bytes(path: Path) -> bytes:
    """Read an annotation file, or raise InputError."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: no such file.")
        if (size := path.stat().st_size) > MAX_ANNOTATION_BYTES:
            raise InputError(
                f"{path}: {size >> 20} MB is past the limit of {MAX_ANNOTATION_BYTES >> 20} MB "
                "for an annotation file."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """List a folder by name, without hidden files and what archivers and systems leave in it."""
    try:
        with os.scandir(folder) as found:
            kept = [
                e for e in found if not e.name.startswith((".", "~$")) and e.name not in _LITTER
            ]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from error
    return sorted(kept, key=lambda entry: entry.name)


def stem_and_suffix(name: str) -> tuple[str, str]:
    """Split a file name, giving the suffix in lower case."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, dot + suffix.lower()) if stem else (name, "")


def name_of(path: Path) -> str:
    """Name a data set for its folder, or for its file without the suffix."""
    return path.resolve().name if path.is_dir() else path.stem


def walk(root: Path, *, skip: Collection[str] = ()) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with its files' names, parents first. Links are followed, loops are not."""
    pending: list[tuple[Path, frozenset[Path]]] = [(root, frozenset())]
    while pending:
        folder, above = pending.pop()
        if (real := folder.resolve()) in above:
            continue
        names, below = [], []
        for entry in entries(folder):
            if not _is_folder(entry):
                names.append(entry.name)
            elif entry.name not in skip:
                below.append((folder / entry.name, above | {real}))
        yield folder, names
        pending += reversed(below)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def files_named(path: Path, pattern: str, *, depth: int = 1) -> list[Path]:
    """List the files whose names match a regular expression in any case, nearest first.

    They lie in a folder or up to `depth` levels below it. A file stands for itself.
    """
    matches = re.compile(pattern, re.IGNORECASE).fullmatch
    if not path.is_dir():
        return [path] if matches(path.name) else []
    found: list[Path] = []
    level = [path]
    for _ in range(depth + 1):
        listed = [entry for folder in level for entry in entries(folder)]
        found += [Path(entry) for entry in listed if matches(entry.name) and entry.is_file()]
        level = [Path(e) for e in listed if _is_folder(e) and os.access(e, os.R_OK)]
        if len(level) > _MAX_LAYOUT_FOLDERS:
            break
    return found


def videos_by_stem(root: Path, *, skip: Collection[str] = ()) -> dict[str, Path]:
    """Index the videos anywhere below a folder.

    Of several with one stem, an MP4 wins, then one outside a folder of raw downloads.
    """
    ranked: dict[str, tuple[tuple[bool, bool], Path]] = {}
    for folder, names in walk(root, skip=skip):
        for name in names:
            stem, suffix = stem_and_suffix(name)
            rank = (suffix != ".mp4", "raw" in folder.name.lower())
            if suffix in VIDEO_SUFFIXES and (stem not in ranked or rank < ranked[stem][0]):
                ranked[stem] = rank, folder / name
    return {composed(stem): path for stem, (_, path) in ranked.items()}


class Finder:
    """Finds the files that annotations name, on any system.

    Either slash separates folders. Where no name matches exactly, letter case and Unicode form
    don't count, and a name without a suffix stands for the one video or keypoint file with it.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[Path, _Listing] = {}
        self._folders: dict[str, Path | None] = {}

    def find(self, written: str) -> Path | None:
        """Return the file or folder at a path that is absolute or relative to the root."""
        listing, name = self._locate(written)
        return listing.find(name) if listing else None

    def near(self, written: str) -> Path | None:
        """Return a file whose name differs at most in leading zeros, punctuation or suffix.

        It lies where the path says, or else in the root or in a folder right below it.
        """
        listing, name = self._locate(written)
        found = listing.skeletons.get(_skeleton(name)) if listing else None
        return found or self._nearby.get(_skeleton(name))

    @cached_property
    def _nearby(self) -> dict[str, Path]:
        nearby: dict[str, Path] = {}
        below = [Path(entry) for entry in entries(self.root) if _is_folder(entry)]
        for folder in (*below[:_MAX_LAYOUT_FOLDERS], self.root):
            with suppress(InputError):
                nearby |= _Listing(folder).skeletons
        return nearby

    def _locate(self, written: str) -> "tuple[_Listing | None, str]":
        folder, slash, name = written.replace("\\", "/").rstrip("/").rpartition("/")
        if folder + slash not in self._folders:
            self._folders[folder + slash] = self._folder(folder + slash)
        return self._listing(self._folders[folder + slash]), name

    def _folder(self, written: str) -> Path | None:
        path = Path(written)
        # On Windows, looking at //host/share would connect to that host.
        if path.anchor.startswith(("//", "\\\\")) and path.anchor != self.root.absolute().anchor:
            return None
        folder: Path | None = Path(path.anchor) if path.anchor else self.root
        for part in path.parts[bool(path.anchor) :]:
            if folder and os.path.isdir(folder / part):  # noqa: PTH112  (never raises)
                folder /= part
            else:
                listing = self._listing(folder)
                folder = listing.find(part) if listing else None
        return folder

    def _listing(self, folder: Path | None) -> "_Listing | None":
        if folder and folder not in self._listings and folder.is_dir():
            self._listings[folder] = _Listing(folder)
        return self._listings.get(folder) if folder else None


class _Listing:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names = {composed(entry.name): entry.name for entry in entries(folder)}

    @cached_property
    def loose(self) -> dict[str, list[str]]:
        """Names by lower-case name or stem; a video hides the keypoints beside it."""
        others: dict[str, list[str]] = {}
        videos: dict[str, list[str]] = {}
        for text, name in self.names.items():
            stem, suffix = stem_and_suffix(text.lower())
            others.setdefault(text.lower(), []).append(name)
            if suffix in VIDEO_SUFFIXES or suffix in KEYPOINT_SUFFIXES:
                (videos if suffix in VIDEO_SUFFIXES else others).setdefault(stem, []).append(name)
        return others | videos

    @cached_property
    def skeletons(self) -> dict[str, Path]:
        return {_skeleton(name): self.folder / name for name in self.names.values()}

    def find(self, written: str) -> Path | None:
        text = composed(written)
        if text in self.names and "." in text:
            return self.folder / self.names[text]
        matches = self.loose.get(text.lower(), [])
        name = matches[0] if len(matches) == 1 else self.names.get(text)
        return self.folder / name if name else None


def _skeleton(name: str) -> str:
    stem, suffix = stem_and_suffix(composed(name).lower())
    if suffix not in VIDEO_SUFFIXES | KEYPOINT_SUFFIXES | {".0"}:
        stem += suffix
    return re.sub(r"(?<!\d)0+(?=\d)|[\W_]", "", stem)
