"""Train `lite` on the first 80 glosses, and add the rest from three training clips each.

    python benchmarks/vocabulary.py DATA_SET [--seed 0]

It prints top-1 on the validation and test clips, among all glosses, before and after.
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

import numpy as np

import slrkit
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit.extraction.survey import keypoints_of


def top1(folder, scored):
    model = slrkit.load(folder)
    best = [model.probabilities({"keypoints": keypoints}).argmax() for _, keypoints in scored]
    return np.mean([model.glosses[k] == c.gloss for k, (c, _) in zip(best, scored, strict=True)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--glosses", type=int, default=80)
    parser.add_argument("--examples", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    dataset = load_dataset(args.data, DataOptions())
    added = dataset.glosses[args.glosses :]
    scored = list(keypoints_of([clip for clip in dataset.clips if clip.split != "train"]))
    old, new = ([one for one in scored if (one[0].gloss in added) == is_new] for is_new in (0, 1))
    with tempfile.TemporaryDirectory() as name:
        run, grown, table = (Path(name, part) for part in ("run", "grown", "new.csv"))
        settings = {"data.glosses": args.glosses}
        slrkit.run("lite", data=args.data, out=run, seed=args.seed, settings=settings)
        rows = [
            (clip.video, gloss)
            for gloss in added
            for clip in [c for c in dataset.split("train") if c.gloss == gloss][: args.examples]
        ]
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("video", "gloss"), *rows])
        started = time.perf_counter()
        slrkit.add_glosses(run, table, out=grown)
        print(f"{len(rows)} added in {time.perf_counter() - started:.1f} s")
        print(f"{len(old)} of known glosses: {top1(run, old):.1%}, then {top1(grown, old):.1%}")
        print(f"{len(new)} of added glosses: {top1(grown, new):.1%}")


if __name__ == "__main__":
    main()
