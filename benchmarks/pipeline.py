"""Time all of Ours6's features at paper size: slrkit's extractors against the peers chained.

    python benchmarks/pipeline.py DATA_SET --peer-python PYTHON

The peers are MediaPipe Holistic and OpenCV's DualTVL1. They get slrkit's decoder, crops and worker
processes, so the ratio is that of the extractors alone. PYTHON is an interpreter with slrkit and
its `mediapipe` extra. Each side is a new process with an empty cache. Run it on an idle machine.
"""

import argparse
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import slrkit
from slrkit.cache import Cache
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit.extraction.plan import Plan
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.recipes.recipe import load_recipe
from slrkit.video import VideoOptions
from tvl1 import opencv_flow


class OpenCVFlow(slrkit.Extractor):
    makes = slrkit.Flow

    def inputs(self):
        return {"signer": slrkit.Frames}

    def extract(self, source, features):
        greys = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in features["signer"])
        return slrkit.Flow.collect(opencv_flow(greys), fps=source.video.fps)


def work(folder, workers):
    # A lone worker would otherwise spread its flow and decoding over every core.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:workers])
    steps, clips = pickle.loads((folder / "job").read_bytes())
    plan = Plan(steps, VideoOptions(fps=25))
    plan.setup()
    store = FeatureStore(plan, clips, Cache(folder / "cache"))
    store.fill(clips, Workers(workers))
    assert not store.failures, store.failures


def timed(title, python, steps, clips, workers):
    """Print and return the CPU and wall seconds of one side, its workers included."""

    def cpu_s():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with tempfile.TemporaryDirectory() as name:
        Path(name, "job").write_bytes(pickle.dumps((steps, clips)))
        before = np.array([cpu_s(), time.perf_counter()])
        subprocess.run([python, __file__, "--work", name, str(workers)], check=True)
        seconds = np.array([cpu_s(), time.perf_counter()]) - before
        size = sum(file.stat().st_size for file in Path(name).glob("cache/*/*/*"))
    print(f"{title:20}{seconds[0]:8.1f}{seconds[1]:8.1f}{size / len(clips) / 1e6:12.2f}")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="a data set with videos")
    parser.add_argument("--peer-python", help="a Python with mediapipe [no comparison]")
    parser.add_argument("--clips", type=int, default=20)
    args = parser.parse_args()
    clips = [c for c in load_dataset(args.data, DataOptions()).clips if c.split != "train"]
    clips = [clips[int(n)] for n in np.linspace(0, len(clips), args.clips, endpoint=False)]
    ours, peers = (
        dict(load_recipe("ours6", settings={"features.keypoints.use": use}).features)
        for use in ("holistic", "mediapipe")
    )
    peers["flow"] = replace(peers["flow"], component=OpenCVFlow())
    Plan(ours, VideoOptions()).setup()
    print(f"{len(clips)} clips{'CPU, s':>20}{'wall, s':>8}{'MB a clip':>12}")
    one, two = (timed(f"slrkit, {n} worker(s)", sys.executable, ours, clips, n) for n in (1, 2))
    print(f"two workers against one, each with a core: {one[1] / two[1]:.2f}x")
    if args.peer_python:
        ratios = timed("peers, 2 workers", args.peer_python, peers, clips, 2) / two
        print("against the peers: {:.1f}x less CPU time, {:.1f}x less wall time".format(*ratios))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main()
