"""Turns the files and folders that a user names into clips."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from slrkit.clips import KEYPOINT_FILES, VIDEO_SUFFIXES, Clip
from slrkit.data.files import stem_and_suffix, walk
from slrkit.data.names import natural_order
from slrkit.data.recordings import recording_of
from slrkit.errors import InputError

PathLike = str | os.PathLike[str]


def clips_at(paths: Iterable[PathLike], *, mirrored: bool = False) -> list[Clip]:
    """List each file's clip, and the clips anywhere below each folder, in the order given."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    clips = []
    for given in paths:
        names = [os.fspath(given)]
        if os.path.isdir(given):  # noqa: PTH112  Path.is_dir raises on a name that is too long.
            names = sorted(map(str, _below(Path(given))), key=natural_order)
            if not names:
                raise InputError(f"{given}: the folder holds no videos or keypoint files.")
        clips += [Clip.at(Path(name), id=name, mirrored=mirrored) for name in names]
    return clips


def _below(root: Path) -> Iterator[Path]:
    """Yield the videos, and the keypoint files and OpenPose folders that belong to no video."""
    filmed: set[Path] = set()
    for folder, names in walk(root):
        files = [(folder / name, *stem_and_suffix(name)) for name in names]
        videos = {file: folder / stem for file, stem, suffix in files if suffix in VIDEO_SUFFIXES}
        filmed.update(videos.values())
        yield from videos
        for file, stem, suffix in files:
            if suffix in KEYPOINT_FILES and folder / stem not in filmed and stem not in names:
                yield file
        if not videos and folder not in filmed and any(recording_of(n) is not None for n in names):
            yield folder
