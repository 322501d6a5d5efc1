"""Open, check and train on a large generated keypoint set, and on one a tenth of its size.

    python benchmarks/scale.py [--clips 100000] [--glosses 2000]

The clips are synthetic `.pose` files, which take 30 kB each in a temporary folder. Memory is the
peak of the command and its workers together. Run it on an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from slrkit import Keypoints
from slrkit.features.layouts import LEFT_HAND, MEDIAPIPE_POSE, RIGHT_HAND, layout_of
from slrkit.features.pose_file import pose_bytes

FRAMES = 24
LAYOUT = layout_of("holistic", MEDIAPIPE_POSE + LEFT_HAND + RIGHT_HAND)


def generate(folder, clips, glosses):
    rng = np.random.default_rng(0)
    rows = np.ones((FRAMES, len(LAYOUT), 4))
    header = pose_bytes(Keypoints.from_rows(rows, LAYOUT, fps=25, size=(640, 480)))
    # A file ends with its coordinates and then its confidences, so only those need making.
    points, confidence = FRAMES * len(LAYOUT) * 3 * 4, FRAMES * len(LAYOUT) * 4
    for gloss in range(glosses):
        (folder / f"sign{gloss}").mkdir(parents=True)
        sign = rng.uniform(100, 400, (len(LAYOUT), 3))
        for number in range(clips // glosses):
            xyz = (sign + rng.normal(0, 4, (FRAMES, *sign.shape))) / (1, 1, 640)
            content = header[: -points - confidence] + xyz.astype("<f4").tobytes()
            (folder / f"sign{gloss}" / f"{number}.pose").write_bytes(content + header[-confidence:])


def measured(folder, *words):
    """Return a command's seconds and its peak memory in GB."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "slrkit", *map(str, words)],
        env=os.environ | {"SLRKIT_CACHE": str(folder / "cache")},
        stdout=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--glosses", type=int, default=2000)
    parser.add_argument("--recipe", default="lite")
    args = parser.parse_args()
    totals = []
    for clips, glosses in (args.clips // 10, args.glosses // 10), (args.clips, args.glosses):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            generate(data := folder / "data", clips, glosses)
            check = measured(folder, "check", data)
            one_epoch = "--data", data, "--out", folder / "run", "--set", "streams.*.epochs=1"
            run = measured(folder, "run", args.recipe, *one_epoch)
        totals.append(check[0] + run[0])
        print(
            f"Synthetic, {clips:,} clips of {glosses:,} glosses: "
            f"check {check[0]:.1f} s, {check[1]:.2f} GB; one epoch {run[0]:.1f} s, {run[1]:.2f} GB",
            flush=True,
        )
    print(f"Ten times the clips take {totals[1] / totals[0]:.1f} times as long.")


if __name__ == "__main__":
    main()
