"""Finds a clip's OpenPose files, in the places where people keep them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from slrkit import Clip, ClipError
from slrkit.data.names import composed
from slrkit.data.recordings import recording_of, recordings_in, scan_recordings

WLASL_FOLDER = "pose_per_individual_videos"
_SIDE_FOLDERS = ("openpose", "keypoints", "json", "openpose_output/json", WLASL_FOLDER)
_VIDEO_FOLDER = re.compile(r"videos?$|clips$|^rgb|^wlasl\d", re.IGNORECASE)


@dataclass(frozen=True)
class Recording:
    """The files in `folder` that start with `name`; with no name, the folder is theirs alone."""

    folder: Path
    name: str | None = None

    def frames(self) -> dict[str, Path]:
        """Map each frame's number, as written, to its file."""
        if self.name is not None:
            files = recordings_in(self.folder).get(self.name, {})
        elif len(listing := scan_recordings(self.folder)) == 1:
            [files] = listing.values()
        elif not (files := listing.get(composed(self.folder.name), {})):
            raise ClipError(
                f"the folder {self.folder.name} holds OpenPose files of {len(listing)} videos "
                f"({', '.join(sorted(listing)[:3])}). Give each its own folder"
            )
        return {number: self.folder / file for number, file in files.items()}


def find_recording(clip: Clip) -> Recording | None:
    """Look where the clip says, or else around its video."""
    if clip.keypoints is not None:
        if (name := recording_of(clip.keypoints.name)) is not None:
            return Recording(clip.keypoints.parent, name) if clip.keypoints.is_file() else None
        return Recording(clip.keypoints) if _holds_frames(str(clip.keypoints)) else None
    stem = clip.path.stem
    for folder in _places(clip.path.parent):
        if _holds_frames(f"{folder}{os.sep}{stem}"):
            return Recording(Path(folder, stem))
        if composed(stem) in recordings_in(folder):
            return Recording(Path(folder), composed(stem))
    for suffix in ("_keypoints", "_json", "_openpose"):
        if _holds_frames(f"{clip.path.parent}{os.sep}{stem}{suffix}"):
            return Recording(clip.path.with_name(stem + suffix))
    return None


def _places(folder: Path) -> Iterator[str]:
    yield str(folder)
    for side, places in _side_places(folder.absolute()):
        if os.path.isdir(side):  # noqa: PTH112 (a Path for each look costs more than the look)
            yield from places


@lru_cache(maxsize=4096)
def _side_places(folder: Path) -> list[tuple[str, list[str]]]:
    """List the trees that may run parallel to the videos', each with this folder's twins."""
    sides = []
    for root in (folder, *folder.parents[:3]):
        parts = folder.relative_to(root).parts
        # `videos/book` may be `keypoints/book`, but `book` is never plain `keypoints`.
        tails = [parts, parts[1:]] if parts and _VIDEO_FOLDER.search(parts[0]) else [parts]
        for name in _SIDE_FOLDERS:
            sides.append((str(root / name), [str(root.joinpath(name, *tail)) for tail in tails]))
    return sides


def _holds_frames(folder: str) -> bool:
    try:
        with os.scandir(folder) as entries:
            return any(recording_of(entry.name) is not None for entry in entries)
    except OSError:
        return False
