"""Keypoints as `.pose` files, the exchange format of the pose-format library."""

import io
import struct
from pathlib import Path

import numpy as np
from pose_format import Pose, PoseHeader
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import VERSION, PoseHeaderDimensions
from pose_format.utils.reader import BufferReader

from slrkit.errors import ClipError
from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import OPENPOSE, Layout
from slrkit.features.people import MAX_PEOPLE, follow_signer
from slrkit.features.pose_components import header_landmarks, layout_components

MAX_BYTES = 2 << 30
"""The largest keypoint file: over two hours of Holistic landmarks at 25 fps."""
PLACEHOLDER_SIZE = (1000, 1000)
"""What pose-format writes when it is given no frame size."""

# The format has no way to say "no frame" or "fractions of the frame", and its viewers need a
# canvas. These (width, height, depth) stand for the two; a power of two scales exactly.
_NO_FRAME = (*PLACEHOLDER_SIZE, 1)
_FRACTIONS = (1024, 1024, 1)
# MediaPipe's z is in frame widths, and stays below this. Older files hold pixels.
_MAX_Z_IN_WIDTHS = 10
_COUNTS = {0.0: "<HH", 0.1: "<HHH", 0.2: "<fIH"}
_MAX_UNSTORED_POINTS = 10_000_000


def read_pose(path: Path) -> Keypoints:
    """Read a `.pose` file of any version, or raise ClipError. Of several people, one is kept."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES >> 30} GB")
        reader = BufferReader(path.read_bytes())
        if round(struct.unpack_from("<f", reader.buffer)[0], 3) not in _COUNTS:
            raise ValueError("it does not start with version 0.0, 0.1 or 0.2")
        header = PoseHeader.read(reader)
        layout, places = header_landmarks(header)
        if not places or header.num_dims() < 2:
            names = ", ".join(part.name for part in header.components)[:100] or "none"
            raise ValueError(f"expected Holistic or OpenPose components, found {names}")
        _check_counts(header, reader)
        body = NumPyPoseBody.read(header, reader)
    except (struct.error, TypeError, UnicodeError) as error:
        raise ClipError(f"{path.name} is cut short or damaged") from error
    except (OSError, ValueError) as error:
        raise ClipError(f"{path.name} can't be read as a .pose file: {error}") from error
    confidence = np.asarray(body.confidence)[:, :, places, None]
    frames = np.concatenate([np.asarray(body.data)[:, :, places, :3], confidence], axis=-1)
    rows, people = follow_signer(list(frames), layout)
    size, scale = _frame(header, layout)
    if rows.shape[-1] == 4 and size:
        depths = np.abs(rows[..., 2][rows[..., 3] > 0])
        if not (depths > _MAX_Z_IN_WIDTHS).any():
            rows[..., 2] *= size[0]
    rows[..., :2] /= scale
    fps = float(str(np.float32(body.fps)))  # 29.97 as written, not 29.969999
    return Keypoints.from_rows(rows, layout, fps=fps, size=size, people=max(people, 1))


def pose_bytes(keypoints: Keypoints) -> bytes:
    """Write a version 0.2 file, with z in frame widths as pose-format's own extractor has it."""
    axes = [keypoints.xy]
    if keypoints.size is None:
        dimensions = _NO_FRAME
    elif keypoints.size == (1, 1):
        dimensions, axes = _FRACTIONS, [keypoints.xy * _FRACTIONS[0]]
    else:
        dimensions = (*keypoints.size, 0)
    if keypoints.z is not None:
        axes.append(keypoints.z[..., None] / (keypoints.size[0] if keypoints.size else 1))
    components, order = layout_components(keypoints.layout, "XYZC" if len(axes) > 1 else "XYC")
    points = np.where(keypoints.found[..., None], np.concatenate(axes, axis=-1), 0)
    header = PoseHeader(VERSION, PoseHeaderDimensions(*dimensions), components)
    body = NumPyPoseBody(
        keypoints.fps, points[:, None, order], keypoints.confidence[:, None, order]
    )
    buffer = io.BytesIO()
    Pose(header, body).write(buffer)
    return buffer.getvalue()


def _check_counts(header: PoseHeader, reader: BufferReader) -> None:
    """Hold the body's counts against its bytes, which pose-format takes on trust."""
    version = round(header.version, 3)
    fps, frames, *people = struct.unpack_from(_COUNTS[version], reader.buffer, reader.read_offset)
    if not 1 <= fps <= 1000:
        raise ValueError(f"its frame rate is {fps:g}, not between 1 and 1000")
    if people:
        if people[0] > MAX_PEOPLE:
            raise ValueError(f"it has {people[0]} people; the limit is {MAX_PEOPLE}")
        frame_bytes = people[0] * header.total_points() * (header.num_dims() + 1) * 4
        body_bytes = reader.bytes_left() - struct.calcsize(_COUNTS[version])
        stated = frames
        frames, spare = divmod(body_bytes, frame_bytes) if frame_bytes else (0, 0)
        # The count of version 0.1 wraps around.
        if spare or (frames and stated != (frames % 2**16 if version == 0.1 else frames)):
            raise ValueError(f"it should hold {stated} frames, but is cut short or damaged")
    elif frames * header.total_points() > _MAX_UNSTORED_POINTS:
        # In version 0.0 an empty frame takes two bytes, so the size of the file bounds nothing.
        raise ValueError(f"it claims {frames} frames of {header.total_points()} points")
    if not frames:
        raise ValueError("it holds no frames")


def _frame(header: PoseHeader, layout: Layout) -> tuple[tuple[int, int] | None, int]:
    """Return the size of the frame, and the number that x and y are multiples of."""
    size = header.dimensions.width, header.dimensions.height
    dimensions = (*size, header.dimensions.depth)
    if dimensions == _FRACTIONS:
        return (1, 1), _FRACTIONS[0]
    # Holistic coordinates are scaled to the header's size; OpenPose's are copied as they came.
    placeholder = size == PLACEHOLDER_SIZE and layout.name == OPENPOSE.name
    return None if placeholder or dimensions == _NO_FRAME or 0 in size else size, 1
