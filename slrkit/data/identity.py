"""Knows a clip again by its bytes, under any name."""

from pathlib import Path

from slrkit.data.files import entries
from slrkit.data.recordings import recording_of, recordings_in
from slrkit.digests import content_digest, digest


def recording_digest(path: Path) -> str:
    """Digest a file, a folder's files, or all the frames for which one OpenPose file stands."""
    if path.is_dir():
        files = [Path(entry) for entry in entries(path) if entry.is_file()]
    elif (name := recording_of(path.name)) is not None:
        frames = recordings_in(path.parent).get(name, {})
        files = [path.with_name(frames[number]) for number in sorted(frames, key=int)]
    else:
        return content_digest(path)
    return digest(list(map(content_digest, files)))
