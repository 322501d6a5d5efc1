"""Joins a split's clips into one video, annotates it, and compares that with the separate clips.

python benchmarks/annotate.py MODEL DATA_SET
python benchmarks/annotate.py MODEL DATA_SET --minutes 60    (memory over a long video)
"""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from reference import CAMERA_FPS, arguments, camera_frames, clips_of
from slrkit.inference.evaluation import evaluate
from slrkit.video import write_video

SMALL_SIZE, SMALL_FPS = (256, 192), 2


def annotated(model, video):
    """Run the command, and return its signs, its seconds and its processes' memory over time."""
    out = video.with_suffix(".json")
    command = [sys.executable, "-m", "slrkit", "annotate", model, video, "--out", out]
    started, memory = time.perf_counter(), []
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            memory.append(sum(one.memory_info().rss for one in family) / 1e6)
        time.sleep(0.25)
    return json.loads(out.read_bytes()), time.perf_counter() - started, memory


def accuracy(args, clips, video):
    """A sign belongs to the clip that holds its middle. All but a clip's longest are extra."""
    lengths = []

    def frames():
        for clip in clips:
            lengths.append(len(pictures := list(camera_frames(clip))))
            yield from pictures

    write_video(video, frames(), fps=CAMERA_FPS)
    ends_s = np.cumsum(lengths) / CAMERA_FPS
    signs, seconds, _ = annotated(args.model, video)
    signs.sort(key=lambda sign: sign["end_s"] - sign["start_s"])
    found = {np.searchsorted(ends_s, (s["start_s"] + s["end_s"]) / 2): s for s in signs}
    right = sum(s["predictions"][0]["gloss"] == clips[n].gloss for n, s in found.items())
    separate = evaluate(args.model, args.data, split=args.split)["splits"][args.split]
    print(f"{len(clips)} clips, {ends_s[-1]:.0f} s of video, annotated in {seconds:.0f} s")
    print(f"Found {len(found)}, with {len(signs) - len(found)} extra")
    print(f"Top-1 {right / len(clips):.1%} joined, {separate['fused']['top1']:.1%} separate")


def memory(args, clips, video):
    loop = [f for clip in clips[:20] for f in camera_frames(clip, SMALL_SIZE, SMALL_FPS)]
    count = round(args.minutes * 60 * SMALL_FPS)
    write_video(video, itertools.islice(itertools.cycle(loop), count), fps=SMALL_FPS)
    signs, seconds, sizes = annotated(args.model, video)
    peaks = ", ".join(f"{part.max():.0f}" for part in np.array_split(sizes, 6))
    print(f"{len(signs)} signs in {seconds:.0f} s. Peak MB in each sixth of that time: {peaks}")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--minutes", type=float, help="Loop small, slow copies for this long.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure = memory if args.minutes else accuracy
        measure(args, clips_of(args.data, args.split), Path(folder, "joined.mp4"))


if __name__ == "__main__":
    main()
