"""The core's import of OpenCV, whose several distributions overwrite each other's files.

Any of them serves, with or without the contrib modules, as long as it is whole and recent.
"""

from slrkit.errors import SetupError

__all__ = ["cv2"]

_WANTED = "opencv-contrib-python-headless"


def _unusable(cause: object) -> SetupError:
    from importlib.metadata import distributions

    names = sorted({d.name for d in distributions() if (d.name or "").startswith("opencv-")})
    clash = f" {' and '.join(names)} overwrite each other's files." if len(names) > 1 else ""
    removal = f"\n  pip uninstall -y {' '.join(names)}" if names else ""
    return SetupError(
        f"OpenCV can't be used: {cause}.{clash} Run:{removal}\n  pip install {_WANTED}"
    )


try:
    import cv2
except ImportError as error:
    raise _unusable(error) from error
if not hasattr(cv2, "IMREAD_COLOR_RGB"):
    # Uninstalling one of two distributions leaves a folder that still imports.
    raise _unusable("it is older than 4.11, or some of its files were removed")
