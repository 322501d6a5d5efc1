"""Score a model on its test clips as they are, mirrored, and recorded at 15 fps.

    python benchmarks/robustness.py DATA_SET MODEL...

The altered clips are written as videos and tracked afresh. MODEL must read keypoints only.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import slrkit
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit.extraction.survey import keypoints_of
from slrkit.video import VideoOptions, open_video, write_video


def rewritten(clip, path, *, fps=None, mirrored=False):
    video = open_video(replace(clip, mirrored=mirrored), VideoOptions(fps=fps))
    write_video(path, (frame.pixels for frame in video), fps=video.fps)
    return replace(clip, video=path)


def top1(model, tracked):
    def is_right(clip, keypoints):
        if isinstance(keypoints, str):
            return False
        return model.glosses[model.probabilities({"keypoints": keypoints}).argmax()] == clip.gloss

    return np.mean([is_right(*pair) for pair in tracked])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    args = parser.parse_args()
    clips = load_dataset(args.data, DataOptions()).split("test")
    models = [slrkit.load(model) for model in args.models]
    changes = {"as they are": None, "mirrored": {"mirrored": True}, "15 fps": {"fps": 15}}
    for title, change in changes.items():
        with tempfile.TemporaryDirectory() as folder:
            altered = [
                rewritten(clip, Path(folder, f"{number}.mp4"), **change) if change else clip
                for number, clip in enumerate(clips)
            ]
            tracked = list(keypoints_of(altered))
        scores = [top1(model, tracked) for model in models]
        print(f"{title:12}{np.mean(scores):7.1%}  ({', '.join(f'{s:.1%}' for s in scores)})")


if __name__ == "__main__":
    main()
