"""What the decoder refuses, so that no file can exhaust memory or time."""

from slrkit.errors import ClipError

MAX_CLIP_S = 15 * 60
MAX_CLIP_FRAMES = MAX_CLIP_S * 240
MAX_FILE_FRAMES = 24 * 3600 * 60
MAX_SOURCE_FPS = 2000
MAX_SIDE_PX = 8192
MAX_PIXELS = 8192 * 4320
MAX_PIXEL_ASPECT = 8


def check_size(width: int, height: int) -> None:
    """Refuse frames above 8K, landscape or portrait."""
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        raise ClipError(
            f"its frames are {width}x{height}, above the limit of 8K "
            f"({MAX_SIDE_PX}x{MAX_PIXELS // MAX_SIDE_PX}); scale the video down"
        )


def check_length(duration_s: float, frames: int) -> None:
    """Refuse a clip that is too long to be one sign."""
    if duration_s > MAX_CLIP_S + 0.5 or frames > MAX_CLIP_FRAMES:
        raise ClipError(
            f"it lasts {duration_s / 60:,.1f} minutes ({frames:,} frames), above a clip's limit of "
            f"{MAX_CLIP_S // 60} minutes and {MAX_CLIP_FRAMES:,} frames; "
            "cut it, or give the sign's start and end"
        )
