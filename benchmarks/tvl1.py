"""Compare slrkit's TV-L1 with OpenCV's DualTVL1, in speed and in flow.

    python benchmarks/tvl1.py DATA_SET [--device cuda]

Both get the same validation and test clips, as the centre square of each frame at 256 x 256, and
default parameters. Each runs on one thread in a new process, which also decodes the clips. With
`--device cuda`, the GPU is compared with slrkit's own CPU path instead. Run it on an idle machine.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from slrkit import Clip

SIDE_PX = 256


def main() -> None:
    from slrkit.data.loading import load_dataset
    from slrkit.data.options import DataOptions
    from slrkit.devices import pick_device
    from slrkit_plugins.tvl1.extractor import TVL1

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="a data set with videos")
    parser.add_argument("--clips", type=int, default=10, help="how many clips (default: 10)")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    args = parser.parse_args()

    clips = [c for c in load_dataset(args.data, DataOptions()).clips if c.split != "train"]
    spread = np.linspace(0, len(clips), min(args.clips, len(clips)), endpoint=False)
    clips = [clips[int(place)] for place in spread]
    TVL1().setup()
    if args.device == "cpu":
        compare_with_opencv(clips)
    else:
        compare_gpu_with_cpu([greys(clip) for clip in clips], pick_device(args.device))


def greys(clip: Clip) -> list[np.ndarray]:
    from slrkit.video import VideoOptions, open_video

    video = open_video(clip, VideoOptions())
    side = min(video.size)
    left, top = ((length - side) // 2 for length in video.size)
    method = cv2.INTER_AREA if side > SIDE_PX else cv2.INTER_LINEAR
    squares = (frame.pixels[top : top + side, left : left + side] for frame in video)
    images = (cv2.cvtColor(square, cv2.COLOR_RGB2GRAY) for square in squares)
    return [cv2.resize(image, (SIDE_PX, SIDE_PX), interpolation=method) for image in images]


def compare_with_opencv(clips: list[Clip]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "clips").write_bytes(pickle.dumps(clips))
        peer_times, our_times = timed("opencv", folder), timed("slrkit", folder)
        peer, ours = (
            np.fromfile(folder / side, np.float32).reshape(-1, SIDE_PX, SIDE_PX, 2)
            for side in ("opencv", "slrkit")
        )
    print(f"{len(clips)} clips, {len(ours)} pairs, OpenCV {cv2.__version__}")
    print(f"{'ms a pair':28}{'OpenCV':>10}{'slrkit':>10}")
    titles = "CPU time, flow alone", "CPU time, whole process", "wall time, whole process"
    for title, theirs, mine in zip(titles, peer_times, our_times, strict=True):
        print(
            f"{title:28}{theirs / len(ours) * 1e3:10.1f}{mine / len(ours) * 1e3:10.1f}"
            f"   {theirs / mine:.1f}x"
        )
    report_errors(peer, ours)


def timed(side: str, folder: Path) -> tuple[float, float, float]:
    """Run `work` in a new process. Return its two CPU times and the wall time, in seconds."""
    limits = ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "NUMBA_NUM_THREADS")
    environment = os.environ | dict.fromkeys(limits, "1")
    start = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, __file__, "--work", side, folder], env=environment
    )
    flow_s, process_s = map(float, output.split())
    return flow_s, process_s, time.perf_counter() - start


def work(side: str, folder: Path) -> None:
    if side == "slrkit":
        from slrkit_plugins.tvl1.flow import optical_flow

        list(optical_flow(np.zeros((2, 16, 16), np.uint8)))  # Loading counts as start-up.
    else:
        optical_flow = opencv_flow
    flow_s = 0.0
    with (folder / side).open("wb") as file:
        for clip in pickle.loads((folder / "clips").read_bytes()):
            frames = greys(clip)
            start = time.process_time()
            for field in optical_flow(frames):
                flow_s += time.process_time() - start
                file.write(field)
                start = time.process_time()
    print(flow_s, time.process_time())


def opencv_flow(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    solver = cv2.optflow.DualTVL1OpticalFlow_create()
    return (solver.calc(earlier, later, None) for earlier, later in pairwise(frames))


def compare_gpu_with_cpu(clips: list[list[np.ndarray]], device: str) -> None:
    """Time one clip after another, from grey frames in main memory to flow in main memory."""
    import torch

    from slrkit_plugins.tvl1 import gpu
    from slrkit_plugins.tvl1.flow import optical_flow
    from slrkit_plugins.tvl1.parameters import Parameters

    def on_gpu() -> Iterator[np.ndarray]:
        return (field for clip in clips for field in gpu.flows(iter(clip), Parameters(), device))

    ours = np.array(list(on_gpu()))  # This also compiles.
    rates = []
    for _ in range(5):
        start = time.perf_counter()
        rates.append(sum(1 for _ in on_gpu()) / (time.perf_counter() - start))
    print(f"{len(clips)} clips, {len(ours)} pairs, {torch.cuda.get_device_name(device)}")
    print(f"{np.median(rates):.0f} pairs a second (5 runs: {min(rates):.0f} to {max(rates):.0f})")
    report_errors(np.array([field for clip in clips for field in optical_flow(clip)]), ours)


def report_errors(reference: np.ndarray, ours: np.ndarray) -> None:
    errors = np.linalg.norm(ours - reference, axis=-1)
    moving = np.linalg.norm(reference, axis=-1) > 1
    print(f"mean endpoint error: {errors.mean():.4f} px")
    print(
        f"on the {moving.mean():.1%} of pixels that move over 1 px: {errors[moving].mean():.4f} px"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(sys.argv[2], Path(sys.argv[3]))
    else:
        main()
