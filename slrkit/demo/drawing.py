"""Draws a cartoon signer in a pose."""

from collections.abc import Sequence

import numpy as np

from slrkit.demo.signing import FRAME_SIZE, Colour, Pose, Signer
from slrkit.features.layouts import LEFT_HAND, OPENPOSE_FACE, RIGHT_HAND
from slrkit.opencv import cv2

_SUBPIXEL_BITS = 4
_INK, _LIPS, _WHITE = (40, 28, 28), (140, 36, 48), (250, 250, 250)


def draw(signer: Signer, pose: Pose) -> np.ndarray:
    """Return an (H, W, 3) uint8 RGB frame."""
    canvas = np.empty((*FRAME_SIZE[::-1], 3), np.uint8)
    cv2.rectangle(canvas, (0, 0), FRAME_SIZE, signer.wall, cv2.FILLED)

    def outline(names: Sequence[str]) -> list[np.ndarray]:
        return [np.rint([pose.points[name] * 2**_SUBPIXEL_BITS for name in names]).astype(np.int32)]

    def line(names: Sequence[str], colour: Colour, width: float) -> None:
        thickness = max(1, round(width * signer.shoulder_width))
        cv2.polylines(canvas, outline(names), False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    def fill(names: Sequence[str], colour: Colour) -> None:
        cv2.fillPoly(canvas, outline(names), colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    trunk = ["left_shoulder", "left_hip", "right_hip", "right_shoulder", "left_shoulder"]
    line(["neck", "nose"], signer.skin, 0.22)
    fill(trunk, signer.shirt)
    line(trunk, signer.shirt, 0.16)
    face = OPENPOSE_FACE
    line([face[28], face[29]], signer.skin, 0.6)
    fill(face[:17], signer.skin)
    for brow, eye, pupil in ((face[17:22], face[36:42], 68), (face[22:27], face[42:48], 69)):
        line(brow, _INK, 0.01)
        fill(eye, _INK if pose.expression == "eyes_shut" else _WHITE)
        if pose.expression != "eyes_shut":
            line([face[pupil]] * 2, _INK, 0.04)
    fill(face[48:60], _LIPS)
    if pose.expression == "mouth_open":
        fill(face[60:68], _INK)
    sleeve = (signer.shirt[0] * 3 // 4, signer.shirt[1] * 3 // 4, signer.shirt[2] * 3 // 4)
    for side, hand in (("left", LEFT_HAND), ("right", RIGHT_HAND)):
        line([f"{side}_shoulder", f"{side}_elbow", f"{side}_wrist"], sleeve, 0.17)
        fill([hand[0], *hand[1::4]], signer.skin)
        for knuckle in range(1, 21, 4):
            line([hand[0], *hand[knuckle : knuckle + 4]], signer.skin, 0.04)
    return canvas
