"""Training speed of the bundled networks at paper size, beside the same networks in plain torch.

    python benchmarks/training.py DATA_SET [--device cuda] [--precision float32]

Both sides read the same cached features of real clips and are timed from the cache to the
optimiser's step, after a warm-up epoch. The baseline has torch's defaults (float32, no kernel
tuning) and a DataLoader whose workers decode and scale the frames.
"""

import argparse
import itertools
import time
from pathlib import Path

import loky
import numpy as np
import timm
import torch

from plain_networks import PlainI3D, PlainSTGCN
from slrkit.cache import Cache
from slrkit.data.loading import load_dataset
from slrkit.devices import pick_device
from slrkit.extraction.plan import Plan
from slrkit.extraction.sources import with_keypoint_source
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.recipes.parts import needed_in_order
from slrkit.recipes.recipe import load_recipe
from slrkit.training.batches import batches_per_epoch, training_batches
from slrkit.training.examples import Examples
from slrkit.training.gradients import Gradients
from slrkit.training.loop import run_epoch
from slrkit.training.scoring import score_views
from slrkit_plugins.stgcn.graph import adjacency

# The recipe and stream, the plain network, and how a view becomes that network's input.
NETWORKS = {
    "i3d": ("baseline1", "rgb", PlainI3D, lambda v: v.permute(3, 0, 1, 2) / 127.5 - 1),
    "stgcn": ("ours2", "skeleton", lambda k: PlainSTGCN(k, adjacency()), lambda v: v.movedim(2, 0)),
    "tssi": (
        "tssi",
        "tssi",
        lambda k: timm.create_model("densenet121", num_classes=k, drop_rate=0.3),
        lambda v: v.permute(2, 0, 1),
    ),
}


class PlainClips(torch.utils.data.Dataset):
    def __init__(self, name, stream, examples):
        self.name, self.stream, self.labels = name, stream, examples.labels
        self.prepared = [examples[place] for place in range(len(examples))]

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, place):
        view = self.stream.train_view(self.prepared[place], np.random.default_rng())
        return NETWORKS[self.name][3](torch.from_numpy(view)).contiguous(), self.labels[place]


def seconds_per_epoch(epoch, count):
    """Return the median of `count` epochs, after one that is not timed."""
    seconds = []
    for _ in range(count + 1):
        started = time.perf_counter()
        epoch()
        seconds.append(time.perf_counter() - started)
    return np.median(seconds[1:]), seconds[0]


def time_plain(name, stream, examples, num_glosses, device, epochs):
    network = NETWORKS[name][2](num_glosses).to(device)
    if name == "tssi":
        optimizer = torch.optim.SGD(network.parameters(), 1e-3, momentum=0.9, nesterov=True)
    else:
        optimizer = torch.optim.Adam(network.parameters(), stream.learning_rate)
    workers = min(12, loky.cpu_count()) if device.type == "cuda" else 0
    loader = torch.utils.data.DataLoader(
        PlainClips(name, stream, examples),
        stream.batch_size,
        shuffle=True,
        num_workers=workers,
        persistent_workers=bool(workers),
        pin_memory=bool(workers),
    )

    def epoch():
        for inputs, labels in loader:
            logits = network(inputs.to(device, non_blocking=True))
            logits = logits.mean(2) if logits.ndim == 3 else logits
            loss = torch.nn.functional.cross_entropy(logits, labels.to(device, non_blocking=True))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()

    return seconds_per_epoch(epoch, epochs)[0]


def time_ours(stream, examples, num_glosses, device, epochs):
    """Return seconds an epoch, the same with no loading at all, and the first epoch's."""
    network = stream.build(num_glosses, stream.test_view(examples[0])).to(device).train()
    steps = batches_per_epoch(stream, len(examples))
    optimisation = stream.optimisation(network, steps * 2 * (epochs + 1))
    gradients = Gradients(stream, network, clips_at_once=stream.batch_size)
    batches = training_batches(stream, examples, seed=0, epochs=range(epochs + 2), device=device)
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        fed_s, first_s = seconds_per_epoch(
            lambda: run_epoch(itertools.islice(batches, steps), gradients, optimisation), epochs
        )
        if device.type == "cpu":
            return fed_s, np.nan, first_s
        resident = [(views.to(device), labels.to(device)) for views, labels in batches]
        unfed_s, _ = seconds_per_epoch(
            lambda: run_epoch(iter(resident), gradients, optimisation), epochs
        )
    return fed_s, unfed_s, first_s


def time_inference(stream, examples, num_glosses, device):
    """Return the seconds that the plain I3D and slrkit's take to score one 64-frame clip."""
    view = stream.train_view(examples[0], np.random.default_rng(0))
    plain = PlainI3D(num_glosses).to(device).eval()
    ours = stream.build(num_glosses, view).to(device)

    @torch.no_grad()
    def plainly():
        inputs = NETWORKS["i3d"][3](torch.from_numpy(view)).contiguous()[None]
        plain(inputs.to(device)).mean(2).softmax(1).cpu()

    return [seconds_per_epoch(f, 5)[0] for f in (plainly, lambda: score_views(ours, [view]))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--clips", type=int, help="use only so many training clips")
    parser.add_argument("--epochs", type=int, default=3, help="timed epochs")
    parser.add_argument("--precision", choices=["auto", "float32"], default="auto")
    options = parser.parse_args()
    device = torch.device(pick_device(options.device))
    print(torch.cuda.get_device_name() if device.type == "cuda" else "CPU", torch.__version__)
    print("network  clips  plain clips/s  slrkit clips/s  ratio  waiting for data  first epoch")
    for name in options.networks:
        recipe = load_recipe(NETWORKS[name][0], settings={"streams.*.precision": options.precision})
        stream = recipe.streams[NETWORKS[name][1]].component
        dataset = load_dataset(options.data, recipe.header.data)
        clips = dataset.split("train")[: options.clips]
        features = needed_in_order(recipe.features, stream.inputs())
        plan = Plan(with_keypoint_source(features, clips), recipe.header.video, str(device))
        plan.setup()
        store = FeatureStore(plan, clips, Cache())
        store.fill(clips, Workers())
        examples = Examples(stream, store.usable(clips), store, dataset.glosses)
        shared = examples, len(dataset.glosses), device, options.epochs
        plain_s = time_plain(name, stream, *shared)
        ours_s, unfed_s, first_s = time_ours(stream, *shared)
        print(
            f"{name:7}  {len(examples):5}  {len(examples) / plain_s:13.2f}  "
            f"{len(examples) / ours_s:14.2f}  {plain_s / ours_s:4.1f}x  "
            f"{np.maximum(0, 1 - unfed_s / ours_s):16.1%}  {first_s:9.1f} s",
            flush=True,
        )
        if name == "i3d":
            plain_s, ours_s = time_inference(stream, *shared[:3])
            print(f"i3d inference{1 / plain_s:16.2f}{1 / ours_s:16.2f}  {plain_s / ours_s:4.1f}x")


if __name__ == "__main__":
    main()
