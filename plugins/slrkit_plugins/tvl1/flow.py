"""TV-L1 optical flow on plain arrays."""

import logging
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from slrkit.errors import InputError
from slrkit_plugins.tvl1 import cpu
from slrkit_plugins.tvl1.parameters import Parameters

_log = logging.getLogger(__name__)


def optical_flow(
    frames: Iterable[np.ndarray], parameters: Parameters | None = None, *, device: str = "cpu"
) -> Iterator[np.ndarray]:
    """Yield the flow from each frame to the next, reading only a few frames ahead.

    Args:
        frames: Grey images of one size, each (H, W) uint8.
        parameters: OpenCV's defaults if None.
        device: A CUDA device runs batches of pairs. Any other uses numba's number of CPU threads.

    Yields:
        (H, W, 2) float32: how far each pixel of the earlier frame moves right and down.
    """
    parameters = parameters or Parameters()
    if device.startswith("cuda") and _gpu_works(device):
        from slrkit_plugins.tvl1 import gpu

        return gpu.flows(_checked(frames), parameters, device)
    return cpu.flows(_checked(frames), parameters)


@cache
def _gpu_works(device: str) -> bool:
    try:
        from slrkit_plugins.tvl1 import gpu

        list(gpu.flows(iter(np.zeros((2, 16, 16), np.uint8)), Parameters(), device))
    except Exception as error:  # No Triton, no C compiler and too old a card all fail differently.
        _log.warning("TV-L1 runs on the CPU, because Triton can't run on %s: %s", device, error)
        return False
    return True


def _checked(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    shape = None
    for number, frame in enumerate(frames):
        if frame.ndim != 2 or frame.dtype != np.uint8 or not frame.size:
            raise InputError(
                f"frame {number}: optical flow needs grey images, (H, W) uint8, "
                f"but this is {frame.shape} {frame.dtype}. Convert it first."
            )
        shape = shape or frame.shape
        if frame.shape != shape:
            raise InputError(
                f"frame {number}: optical flow needs frames of one size, "
                f"but this is {frame.shape} and the first is {shape}. Resize it first."
            )
        # A capture loop may refill one buffer while its earlier frames are still waiting.
        yield frame.copy()
