"""Small data sets on disk."""

import numpy as np

from slrkit.data.loading import load_dataset
from slrkit.data.options import DataOptions
from slrkit.video import write_video


def load(path, **options):
    return load_dataset(path, DataOptions(**options))


def put(root, *names):
    """Write files that differ from each other. Loading never parses keypoint files."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(str(name), encoding="utf-8")
    return root


def signing(seed, *, duration_s=1.0, fps=25, size=64):
    """Frames of a hand that leaves one resting place on one backdrop, by a path of its own."""
    sway = np.random.default_rng(seed).uniform(-0.35, 0.35, (2, 3))
    y, x = (np.mgrid[:size, :size] + 0.5) / size
    for time in np.arange(round(duration_s * fps)) / fps / duration_s:
        across, down = 0.5 + sway @ np.sin(np.pi * time * np.arange(1, 4)) / 1.5
        hand = np.exp(-((x - across) ** 2 + (y - down) ** 2) / 0.01)
        yield np.dstack([30 + 90 * x + 120 * hand] * 3).astype(np.uint8)


def put_video(path, seed=0, *, fps=25, **options):
    write_video(path, signing(seed, fps=fps, **options), fps=fps)
    return path


def kinds(dataset):
    """Map each kind of problem to the clips that each problem of it names."""
    found = {}
    for problem in dataset.problems:
        found.setdefault(problem.kind, []).append(problem.clips)
    return found


def message(dataset, kind):
    return "\n".join(problem.message for problem in dataset.problems if problem.kind == kind)
