"""Compare the `holistic` extractor with MediaPipe's own Holistic, in speed and in landmarks.

    python benchmarks/holistic.py DATA_SET --peer-python PYTHON

PYTHON is an interpreter with slrkit and its `mediapipe` extra. Each extractor gets one new process
for the same validation and test clips, so its time includes start-up and decoding. Run it on an
idle machine.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from slrkit import Clip, Keypoints, Source
from slrkit.features.layouts import FACE_MESH, HOLISTIC, LEFT_HAND, RIGHT_HAND
from slrkit.registry import installed
from slrkit.video import VideoOptions


def main() -> None:
    from slrkit.data.loading import load_dataset
    from slrkit.data.options import DataOptions

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="a data set with videos")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python with mediapipe")
    parser.add_argument("--clips", type=int, default=30, help="how many clips (default: 30)")
    parser.add_argument("--fps", type=float, help="resample to this rate (default: every frame)")
    parser.add_argument("--precision", choices=["auto", "float32"], default="auto")
    args = parser.parse_args()

    clips = load_dataset(args.data, DataOptions()).clips
    clips = sorted((c for c in clips if c.split != "train" and c.video), key=lambda c: c.id)
    spread = np.linspace(0, len(clips), min(args.clips, len(clips)), endpoint=False)
    clips = [clips[int(place)] for place in spread]
    installed().component("extractor", "holistic")().setup()

    peer, *peer_times = timed(args.peer_python, "mediapipe", {}, clips, args.fps)
    options = {"precision": args.precision}
    ours, *our_times = timed(sys.executable, "holistic", options, clips, args.fps)

    frames = len(ours)
    print(f"{len(clips)} clips, {frames} frames, precision {args.precision}")
    print(f"{'':32}{'mediapipe':>10}{'holistic':>10}")
    for name, theirs, mine in zip(("CPU", "wall"), peer_times, our_times, strict=True):
        print(
            f"{name + ' time a frame, ms':32}{theirs / frames * 1e3:10.1f}"
            f"{mine / frames * 1e3:10.1f}   {theirs / mine:.2f}x"
        )
    report_agreement(peer, ours)


def timed(
    python: str, extractor: str, options: dict[str, str], clips: list[Clip], fps: float | None
) -> tuple[Keypoints, float, float]:
    """Extract in a new process. Return all clips' rows end to end, and CPU and wall seconds."""
    with tempfile.TemporaryDirectory() as folder:
        job, result = Path(folder, "job.pickle"), Path(folder, "result.npz")
        job.write_bytes(pickle.dumps((extractor, options, clips, fps)))
        start = time.perf_counter()
        subprocess.run(
            [python, __file__, "--work", job, result],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"},
            check=True,
        )
        wall_s = time.perf_counter() - start
        with np.load(result) as saved:
            return (
                Keypoints.from_rows(saved["rows"], HOLISTIC, fps=1),
                float(saved["cpu_s"]),
                wall_s,
            )


def work(job: Path, result: Path) -> None:
    name, options, clips, fps = pickle.loads(job.read_bytes())
    extractor = installed().component("extractor", name)(**options)
    extractor.setup()
    found = [extractor.extract(Source(clip, VideoOptions(fps=fps)), {}) for clip in clips]
    rows = np.concatenate([np.dstack([one.xy, one.confidence]) for one in found])
    np.savez(result, rows=rows, cpu_s=time.process_time())


def report_agreement(peer: Keypoints, ours: Keypoints) -> None:
    shoulders = np.linalg.norm(peer["left_shoulder"] - peer["right_shoulder"], axis=1)

    def errors(*groups: tuple[str, ...]) -> np.ndarray:
        """Each group's mean distance in each frame, in shoulder widths; NaN if either lacks it."""
        offsets = [ours.select(group).xy - peer.select(group).xy for group in groups]
        return np.stack([np.linalg.norm(offset, axis=2).mean(1) for offset in offsets]) / shoulders

    wrists = ("left_hand_wrist", "right_hand_wrist")
    theirs, mine = peer.select(wrists).found, ours.select(wrists).found
    raised = np.stack(
        [peer[f"{side}_wrist"][:, 1] < peer[f"{side}_elbow"][:, 1] for side in ("left", "right")], 1
    )
    print(f"{'hands found':32}{theirs.sum():10}{mine.sum():10}")
    print(
        f"{'raised wrists without a hand':32}{(raised & ~theirs).sum():10}"
        f"{(raised & ~mine).sum():10}   of {raised.sum()}"
    )
    print(f"holistic finds {mine[theirs].mean():.1%} of mediapipe's hands")
    arms = tuple(f"{side}_{joint}" for side in ("left", "right") for joint in ("shoulder", "elbow"))
    for name, groups in {
        "hand": (LEFT_HAND, RIGHT_HAND),
        "face": (FACE_MESH,),
        "shoulder and elbow": (arms,),
    }.items():
        print(f"median {name} error: {np.nanmedian(errors(*groups)):.2%} of shoulder width")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(*map(Path, sys.argv[2:]))
    else:
        main()
