"""Finds the clips below a folder: videos, and keypoints that belong to no video."""

import re
from collections import Counter
from pathlib import Path

from slrkit.clips import VIDEO_SUFFIXES
from slrkit.data.files import recording_of, stem_and_suffix, walk
from slrkit.data.names import composed, split_named

Parts = tuple[str, ...]
"""A path from the data set's folder."""

_KEYPOINT_FOLDER = re.compile(r"openpose.*|keypoints|json|poses?", re.IGNORECASE)
_KEYPOINT_ENDING = re.compile(r"(_keypoints|_json|_openpose)$")


def find_sources(root: Path) -> list[Parts]:
    """List each clip's file. OpenPose frames are given by their folder, or by their first file
    where they share a gloss folder."""
    videos: list[Parts] = []
    keypoints: dict[Parts, str] = {}
    alone: dict[Parts, str] = {}
    for folder, names in walk(root):
        above = folder.parts[len(root.parts) :]
        before = len(videos) + len(keypoints)
        first_frames: dict[str, str] = {}
        for name in names:
            stem, suffix = stem_and_suffix(name)
            if suffix in VIDEO_SUFFIXES:
                videos.append((*above, name))
            elif suffix in (".pose", ".parquet"):
                keypoints[*above, name] = stem
            elif (recording := recording_of(name)) is not None:
                first_frames.setdefault(recording, name)
        if len(first_frames) == 1 and len(videos) + len(keypoints) == before:
            [alone[above]] = first_frames.values()
        else:
            keypoints |= {(*above, name): stem for stem, name in first_frames.items()}

    depths = Counter(len(parts) - 1 for parts in (*videos, *keypoints))
    gloss_depth = max(depths, key=depths.__getitem__, default=1)
    for above, name in alone.items():
        if len(above) <= max(gloss_depth, 1) or split_named(above[-2]):
            keypoints[*above, name] = recording_of(name) or ""
        else:
            keypoints[above] = _KEYPOINT_ENDING.sub("", above[-1])

    beside = {(parts[:-1], composed(stem_and_suffix(parts[-1])[0])) for parts in videos}
    anywhere = {stem for _, stem in beside}

    def has_video(parts: Parts, stem: str) -> bool:
        apart = stem in anywhere and any(map(_KEYPOINT_FOLDER.fullmatch, parts))
        return apart or (parts[:-1], stem) in beside

    return videos + [p for p, stem in keypoints.items() if not has_video(p, composed(stem))]
