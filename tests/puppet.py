"""A signer made of four coloured dots, and a plug-in that tracks it.

Every frame's true landmarks are known, and tracking costs nothing.
"""

from typing import ClassVar

import cv2
import numpy as np

import slrkit
from slrkit.features.layouts import layout_of
from slrkit.video import write_video

FPS, WIDTH, HEIGHT = 20, 160, 120
SHOULDER_WIDTH = 40
COLOURS = {
    "left_shoulder": (0, 0, 255),
    "right_shoulder": (0, 255, 0),
    "left_wrist": (255, 255, 0),
    "right_wrist": (255, 0, 0),
}
LAYOUT = layout_of("dots", tuple(COLOURS))
DOWN = (-0.6, 1.5)
# The right wrist, in shoulder widths from the neck. "cross" is the mirror image of "wave".
SIGNS = {
    "wave": lambda phase: (-1.1 + 0.3 * np.sin(phase), 0.45),
    "cross": lambda phase: (1.1 - 0.3 * np.sin(phase), 0.45),
    "tap": lambda phase: (0.0, -0.2 + 0.35 * np.sin(phase)),
}


def rest(seconds):
    return [DOWN] * round(seconds * FPS)


def sign(gloss, seconds=1.0, phase=0.0):
    return [SIGNS[gloss](phase + 9 * n / FPS) for n in range(round(seconds * FPS))]


def clip(gloss, phase=0.0):
    return rest(0.3) + sign(gloss, phase=phase) + rest(0.3)


def points(wrist):
    """Return the (4, 2) pixels of LAYOUT, or NaN for an empty room."""
    if wrist is None:
        return np.full((4, 2), np.nan)
    return (80, 40) + SHOULDER_WIDTH * np.array([(0.5, 0), (-0.5, 0), (0.6, 1.5), wrist])


def film(wrists, wall=40):
    frames = np.full((len(wrists), HEIGHT, WIDTH, 3), wall, np.uint8)
    for frame, wrist in zip(frames, wrists, strict=True):
        for xy, colour in zip(points(wrist), COLOURS.values(), strict=True) if wrist else ():
            cv2.circle(frame, np.rint(xy).astype(int).tolist(), 4, colour, cv2.FILLED)
    return frames


def write(path, wrists):
    write_video(path, film(wrists), fps=FPS)
    return path


class DotTracker:
    def push(self, frame):
        rows = np.full((4, 4), (np.nan, np.nan, np.nan, 0), np.float32)
        for row, colour in zip(rows, np.array(list(COLOURS.values())), strict=True):
            mass = cv2.moments(cv2.inRange(frame.pixels, colour - 90, colour + 90), True)
            if mass["m00"]:
                row[:] = mass["m10"] / mass["m00"], mass["m01"] / mass["m00"], 0, 1
        return rows


class Dots(slrkit.KeypointExtractor):
    def layout(self, clip):
        return LAYOUT

    def tracker(self):
        return DotTracker()


class Linear(slrkit.Stream):
    epochs: int = 30
    learning_rate: float = 0.2

    def build(self, num_glosses, example):
        from torch import nn

        return nn.Linear(len(example), num_glosses)


class WristPath(Linear):
    reads: ClassVar = slrkit.Keypoints

    def prepare(self, features):
        wrist = np.nan_to_num(features[self.feature].body_centred()["right_wrist"])
        return np.concatenate([wrist.mean(0), wrist.min(0), wrist.max(0)])


class RedTrail(Linear):
    """Where in the crop the red dot has been."""

    reads: ClassVar = slrkit.Frames

    def prepare(self, features):
        pixels = features[self.feature].read() / np.float32(255)
        trail = (pixels[..., 0] - pixels[..., 1]).max(0)
        return 10 * cv2.resize(trail, (6, 6), interpolation=cv2.INTER_AREA).ravel()


class Duration(Linear):
    def prepare(self, features):
        return np.array([len(features[self.feature].values) / 50], np.float32)


@slrkit.hookimpl
def slrkit_register(register):
    register.extractor("dots", Dots)
    register.stream("wrist_path", WristPath)
    register.stream("red_trail", RedTrail)
    register.stream("duration", Duration)
