"""Times `slrkit predict` on one clip, from the shell and from a loaded model.

python benchmarks/predict.py MODEL DATA_SET
"""

import statistics
import subprocess
import sys
import time

import slrkit
from reference import arguments, clips_of
from slrkit.video import probe


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=2.5, help="The clips' length.")
    parser.add_argument("--clips", type=int, default=7)
    args = parser.parse_args()
    lengths = {clip.path: probe(clip.path).duration_s for clip in clips_of(args.data, args.split)}
    videos = sorted(lengths, key=lambda path: abs(lengths[path] - args.seconds))[: args.clips]
    print(f"{len(videos)} clips of {statistics.mean(map(lengths.get, videos)):.2f} s on average")

    def report(title, answer):
        answer(videos[0])
        times = []
        for video in videos:
            started = time.perf_counter()
            answer(video)
            times.append(time.perf_counter() - started)
        print(f"{title}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s")

    command = [sys.executable, "-m", "slrkit", "predict", args.model]
    report("Command", lambda v: subprocess.run([*command, v], check=True, capture_output=True))
    report("Loaded model", slrkit.load(args.model).predict)


if __name__ == "__main__":
    main()
