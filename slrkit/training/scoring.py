"""Runs a network on clips' test views."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import torch
from torch import nn

_BATCH_VALUES = 1 << 19
_MAX_BATCH_CLIPS = 64
_MAX_WAITING_BYTES = 1 << 28


def score_views(network: nn.Module, views: Iterable[np.ndarray]) -> np.ndarray:
    """Return (B, K) float32 probabilities, in the order of the views."""
    return torch.from_numpy(run_views(network, views)).softmax(1).numpy()


def run_views(network: nn.Module, views: Iterable[np.ndarray]) -> np.ndarray:
    """Return the network's float32 outputs, in the order of the views.

    Only views of one shape share a batch. Nothing is padded, so neighbours don't change a score.
    """
    device = next(network.parameters()).device
    waiting: defaultdict[tuple[int, ...], dict[int, np.ndarray]] = defaultdict(dict)
    places: list[int] = []
    results: list[torch.Tensor] = []
    waiting_bytes = 0

    def run(shape: tuple[int, ...]) -> int:
        group = waiting.pop(shape)
        batch = np.stack(list(group.values()))
        places.extend(group)
        results.append(network(torch.from_numpy(batch).to(device)).float())
        return batch.nbytes

    network.eval()
    # Lengths vary, so tuning kernels for each shape would cost more than it gains.
    exact = torch.backends.cudnn.flags(enabled=True, benchmark=False, allow_tf32=False)
    with torch.no_grad(), exact:
        for place, view in enumerate(views):
            group = waiting[view.shape]
            group[place] = view
            waiting_bytes += view.nbytes
            full = len(group) == _MAX_BATCH_CLIPS or len(group) * view.size >= _BATCH_VALUES
            if full or waiting_bytes > _MAX_WAITING_BYTES:
                waiting_bytes -= run(view.shape)
        for shape in list(waiting):
            run(shape)
    return torch.cat(results).cpu().numpy()[np.argsort(places)]
