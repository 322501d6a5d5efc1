"""Finds the clips below a folder: videos, and keypoints that belong to no video."""

import re
from collections import Counter
from pathlib import Path

from slrkit.clips import KEYPOINT_FILES, VIDEO_SUFFIXES
from slrkit.data.files import stem_and_suffix, walk
from slrkit.data.names import composed, split_named
from slrkit.data.recordings import recording_of

Parts = tuple[str, ...]
"""A path from the data set's folder."""

KEYPOINT_FOLDER = re.compile(r"openpose.*|keypoints|json|poses?", re.IGNORECASE)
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
            elif suffix in KEYPOINT_FILES:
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

    return videos + _without_video(keypoints, videos)


def _without_video(keypoints: dict[Parts, str], videos: list[Parts]) -> list[Parts]:
    """Keep one of the keypoint files of each name, unless a video has that name."""
    # pose-format names its files a.pose or a.mp4.pose.
    beside = {
        (parts[:-1], composed(name))
        for parts in videos
        for name in (parts[-1], stem_and_suffix(parts[-1])[0])
    }
    anywhere = {name for _, name in beside}
    kept: dict[tuple[Parts, str], Parts] = {}
    for parts, stem in keypoints.items():
        place = parts[:-1], composed(stem)
        apart = place[1] in anywhere and any(map(KEYPOINT_FOLDER.fullmatch, parts))
        if not apart and place not in beside:
            kept[place] = parts  # Names come in order, so .pose wins over .npz.
    return list(kept.values())
