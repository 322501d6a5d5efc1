"""Measures what one clip costs a stream's network in training."""

import time
from copy import deepcopy

import psutil
import torch
from torch import Tensor, nn

from slrkit.devices import torch_threads
from slrkit.interfaces.stream import Stream
from slrkit.networks.precision import mixed_precision

# The share of memory that activations may take. Their gradients and the weights need the rest.
_ACTIVATION_SHARE = 0.45
_SMALL_VIEW_VALUES = 1 << 20


def clips_that_fit(stream: Stream, network: nn.Module, view: Tensor, device: torch.device) -> int:
    """Say how many training views fit in the device's memory at once.

    It goes by total memory, not by what is free, so that one machine always trains the same way.
    """
    batch = _trial_batch(view, 2).to(device)
    held: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        held[storage.data_ptr()] = storage.nbytes()
        return tensor.detach()

    trial = deepcopy(network).train()
    noting = torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor)
    with noting, mixed_precision(device, stream.precision):
        trial(batch)
    weights = {parameter.untyped_storage().data_ptr() for parameter in trial.parameters()}
    clip_bytes = sum(size for place, size in held.items() if place not in weights) / len(batch)
    if device.type == "cuda":
        memory_bytes = torch.cuda.get_device_properties(device).total_memory
    else:
        memory_bytes = psutil.virtual_memory().total
    return max(len(batch), int(memory_bytes * _ACTIVATION_SHARE / max(clip_bytes, 1)))


def seconds_per_clip(
    stream: Stream, network: nn.Module, view: Tensor, device: torch.device
) -> float:
    """Time a plain forward and backward pass. It changes the network's running statistics."""
    size = stream.batch_size
    if device.type != "cpu" and size <= clips_that_fit(stream, network, view, device):
        batch = view.expand(size, *view.shape).contiguous().to(device)
    else:
        batch = _trial_batch(view, min(size, 32)).to(device)
    labels = torch.zeros(len(batch), dtype=torch.long, device=device)
    for _ in range(2):
        started = time.perf_counter()
        with torch_threads(several=stream.threaded):
            with mixed_precision(device, stream.precision):
                loss = stream.loss(network.train()(batch), labels)
            loss.backward()
        loss.item()
        seconds = time.perf_counter() - started
        # The first pass includes start-up, which matters unless the pass itself is long.
        if device.type == "cpu" and seconds > 3:
            break
    return seconds / len(batch)


def _trial_batch(view: Tensor, small_count: int) -> Tensor:
    count = max(2, small_count) if view.numel() < _SMALL_VIEW_VALUES else 1
    return view.expand(count, *view.shape).contiguous()
