"""Cross-validate variants of the `lite` stream on the training and validation clips.

    python benchmarks/folds.py DATA_SET [--folds 2] [--seeds 1] [VARIANT...]

A variant is settings with spaces between, such as "streams.lite.trim=false". Test clips are not
used. Each fold is held out in turn, so every clip is scored once for each seed.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np

import slrkit
from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions


def top1(table, seed, settings):
    out = table.with_name("run")
    run = slrkit.run("lite", data=table, out=out, overwrite=True, seed=seed, settings=settings)
    return run.metrics["splits"]["test"]["fused"]["top1"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("variants", nargs="*", default=[""])
    parser.add_argument("--folds", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=70)
    args = parser.parse_args()
    clips = [c for c in load_dataset(args.data, DataOptions()).clips if c.split != "test"]
    shuffled = np.random.default_rng(0).permutation(len(clips))
    clips = sorted((clips[place] for place in shuffled), key=lambda clip: clip.gloss)
    with tempfile.TemporaryDirectory() as name:
        tables = [Path(name, f"{fold}.csv") for fold in range(args.folds)]
        for fold, table in enumerate(tables):
            rows = [
                (clip.video, clip.gloss, "test" if place % args.folds == fold else "train")
                for place, clip in enumerate(clips)
            ]
            with table.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("video", "gloss", "split"), *rows])
        for variant in args.variants:
            settings = ["train_on=train+val", f"streams.*.epochs={args.epochs}", *variant.split()]
            scores = [[top1(t, seed, settings) for t in tables] for seed in range(args.seeds)]
            by_seed = ", ".join(f"{score:.1%}" for score in np.mean(scores, 1))
            print(f"{np.mean(scores):.1%} ({by_seed})  {variant or 'as it is'}", flush=True)


if __name__ == "__main__":
    main()
