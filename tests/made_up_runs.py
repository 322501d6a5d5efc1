"""Run folders written from given scores, with no video and no training."""

import numpy as np

from slrkit import Clip, Dataset
from slrkit.cache import Cache
from slrkit.extraction.plan import Plan
from slrkit.extraction.store import FeatureStore
from slrkit.recipes.recipe import Recipe
from slrkit.runs.outputs import write_outputs
from slrkit.runs.report.sketches import Sketcher
from slrkit.runs.results import SplitScores, data_metrics

AWKWARD = ("<b>x</b>", "=1+1", "50%_&", "手话", "[a]|`*b*`", "\\end{table}#$^~", "a--b")


def noisy_scores(labels, classes, skill, rng):
    logits = rng.standard_normal((len(labels), classes), np.float32)
    logits[np.arange(len(labels)), labels] += skill
    powers = np.exp(logits)
    return powers / powers.sum(1, keepdims=True)


def write_run(folder, glosses, labels, streams, *, failed=(), **header):
    """Write a run whose test clips have these labels, and these (B, K) scores by stream."""
    clips = [
        Clip(f"c{n}", folder, gloss=glosses[k], split="test", signer=f"s{n % 40}")
        for n, k in enumerate(labels)
    ]
    dataset = Dataset("Made up <i>", tuple(clips), tuple(glosses), synthetic=True)
    parts = {name: {"use": "stgcn"} for name in streams}
    recipe = Recipe.from_document(
        {"name": "made-up", "features": {"keypoints": {"use": "openpose"}}, "streams": parts}
        | header
    )
    split = SplitScores("test", clips, streams, np.asarray(labels))
    fused = np.mean(list(streams.values()), axis=0)
    history = [{"train_loss": 3 / n, "val_loss": None, "val_top1": None} for n in range(1, 401)]
    training = {"origin": "scratch", "clips": 0, "kept_epoch": 400, "seconds": 1, "device": "cpu"}
    metrics = {
        "format": 1, "recipe": "made-up", "preset": "paper", "caveat": "Made-up scores.",
        "seed": recipe.header.seed, "data": data_metrics(dataset), "notes": [], "keypoints": {},
        "fusion": "mean", "splits": {"test": split.metrics(fused, dataset)}, "problems": [],
        "failed": [{"clip": clip, "split": "test", "error": error} for clip, error in failed],
        "versions": {"slrkit": "0"},
        "training": {name: training | {"history": history} for name in streams},
    }  # fmt: skip
    store = FeatureStore(Plan({}, recipe.header.video), [], Cache())
    write_outputs(
        folder,
        recipe=recipe,
        glosses=glosses,
        splits={"test": split},
        fused={"test": fused},
        metrics=metrics,
        sketcher=Sketcher(store, dataset),
    )
    return folder


def write_hits(folder, hits, **header):
    """Write a run of two glosses that is right on just these clips."""
    probs = np.where(np.array(hits, bool)[:, None], [0.9, 0.1], [0.1, 0.9]).astype(np.float32)
    return write_run(folder, ["a", "b"], [0] * len(hits), {"s": probs}, **header)
