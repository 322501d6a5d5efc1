"""What the benchmarks of a trained model share: its test clips, as one camera would show them."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit.video import VideoOptions, open_video

CAMERA_FPS = 30


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--split", default="test")
    return parser


def clips_of(data, split):
    return load_dataset(Path(data), DataOptions()).split(split)


def camera_frames(clip, size=(640, 480), fps=CAMERA_FPS):
    """Yield a clip's frames at a camera's rate, fitted into its frame between black bars."""
    video = open_video(clip, VideoOptions(fps=fps))
    fitted = np.rint(np.multiply(video.size, min(np.divide(size, video.size)))).astype(int)
    left, top = (size - fitted) // 2
    for frame in video:
        canvas = np.zeros((size[1], size[0], 3), np.uint8)
        canvas[top : top + fitted[1], left : left + fitted[0]] = cv2.resize(frame.pixels, fitted)
        yield canvas
