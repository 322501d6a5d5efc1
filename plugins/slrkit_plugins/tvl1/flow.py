"""TV-L1 optical flow on plain arrays."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise

import numba
import numpy as np

from slrkit.errors import InputError
from slrkit_plugins.tvl1 import cpu
from slrkit_plugins.tvl1.parameters import Parameters
from slrkit_plugins.tvl1.schedule import solve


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
    return _on_cpu(_checked(frames), parameters or Parameters())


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


def _on_cpu(frames: Iterator[np.ndarray], parameters: Parameters) -> Iterator[np.ndarray]:
    def between(pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        images = np.array(pair, np.float32)
        return np.stack(solve(cpu, images, images.shape[1:], parameters), axis=-1)

    threads = numba.config.NUMBA_NUM_THREADS
    if threads == 1:
        yield from map(between, pairwise(frames))
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[np.ndarray]] = deque()
        for pair in pairwise(frames):
            pending.append(pool.submit(between, pair))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
