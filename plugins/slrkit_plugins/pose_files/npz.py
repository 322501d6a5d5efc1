"""Reads back the keypoints that `slrkit extract --format npz` writes."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from slrkit import ClipError, Keypoints
from slrkit.features.layouts import HOLISTIC, OPENPOSE, layout_of
from slrkit.features.pose_file import MAX_BYTES

_DAMAGE = (OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error)


def read_npz(path: Path) -> Keypoints:
    """Read one file, or raise ClipError. Nothing is unpickled."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES >> 30} GB")
        with np.load(path, allow_pickle=False) as arrays:
            return _keypoints(arrays)
    except (ValueError, TypeError, KeyError, *_DAMAGE) as error:
        raise ClipError(
            f"{path.name} doesn't hold keypoints as `slrkit extract` writes them: {error}"
        ) from error


def _keypoints(arrays: Mapping[str, np.ndarray]) -> Keypoints:
    names = tuple(str(name).replace(" ", "_") for name in arrays["points"])
    family = next((known.name for known in (HOLISTIC, OPENPOSE) if known.points == names), "npz")
    xy, fps = arrays["xy"], float(arrays["fps"])
    if xy.shape[1:] != (len(names), 2) or not xy.size or not 1 <= fps <= 1000:
        raise ValueError(f"xy is {xy.shape} for {len(names)} points at {fps:g} fps")
    size = None
    if "size" in arrays:
        width, height = map(int, arrays["size"])
        if min(size := (width, height)) < 1:
            raise ValueError(f"its frame is {width}x{height}")
    depth = [arrays["z"]] if "z" in arrays else []
    rows = np.stack([xy[..., 0], xy[..., 1], *depth, arrays["confidence"]], axis=-1)
    return Keypoints.from_rows(rows, layout_of(family, names), fps=fps, size=size)
