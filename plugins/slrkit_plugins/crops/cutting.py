"""Cuts a box out of a picture."""

import cv2
import numpy as np


def cut(pixels: np.ndarray, box: np.ndarray, size_px: int) -> np.ndarray:
    """Scale a (centre x, centre y, side) box to (size_px, size_px, 3).

    What lies outside the picture is black, and so is all of a missing (NaN) box.
    """
    crop = np.zeros((size_px, size_px, 3), np.uint8)
    centre, side = box[:2].astype(float), float(box[2])
    if not (side > 0 and np.isfinite(box).all()):
        return crop
    corner, limit = centre - side / 2, pixels.shape[1::-1]
    # Only the visible part is resized, so a huge box costs no more than the picture.
    visible = np.clip([corner, corner + side], 0, limit)
    (x0, y0), (x1, y1) = np.rint(visible).astype(int)
    (u0, v0), (u1, v1) = np.rint(np.clip((visible - corner) / side, 0, 1) * size_px).astype(int)
    if x1 > x0 and y1 > y0 and u1 > u0 and v1 > v0:
        method = cv2.INTER_AREA if side > size_px else cv2.INTER_LINEAR
        crop[v0:v1, u0:u1] = cv2.resize(
            pixels[y0:y1, x0:x1], (u1 - u0, v1 - v0), None, 0, 0, method
        )
    return crop
