"""TV-L1 on a CUDA GPU: batches of pairs, each of which still stops on its own."""

import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

import numpy as np
import torch
import triton
from torch import Tensor
from torch.nn import functional

from slrkit_plugins.tvl1 import gpu_kernels as kernels
from slrkit_plugins.tvl1 import schedule
from slrkit_plugins.tvl1.parameters import Parameters

_BATCH_PAIRS = 64
_BATCH_PIXELS = _BATCH_PAIRS * 256 * 256
_TILE = {"ROWS": 8, "COLUMNS": 32, "num_warps": 4}
_UNSETTLED = 2**62

_levels_lock = threading.Lock()


def flows(
    frames: Iterator[np.ndarray], parameters: Parameters, device: str
) -> Iterator[np.ndarray]:
    """Yield the flow between consecutive grey frames."""
    batch = list(islice(frames, 1))
    while batch and (more := list(islice(frames, _capacity(batch[0].shape)))):
        batch = [batch[-1], *more]
        images = torch.from_numpy(np.stack(batch)).to(device).float()
        with _levels_lock, torch.cuda.device_of(images):
            levels = _levels(batch[0].shape, parameters, images.device)
            flow = schedule.solve(levels, images, parameters).permute(0, 2, 3, 1)
            fields = torch.empty(flow.shape, pin_memory=flow.is_cuda).copy_(flow.contiguous())
        # Copies, so that the caller doesn't hold on to page-locked memory.
        yield from map(np.copy, fields.numpy())


def _capacity(size: schedule.Size) -> int:
    return max(1, min(_BATCH_PAIRS, _BATCH_PIXELS // (size[0] * size[1])))


@lru_cache(maxsize=1)
@torch.inference_mode(False)
def _levels(
    size: schedule.Size, parameters: Parameters, device: torch.device
) -> list[schedule.Level]:
    """Keep the memory and the CUDA graphs for the next clip, which is mostly of the same size."""
    sizes = schedule.level_sizes(size, parameters)
    return [Level(level_size, parameters, _capacity(size), device) for level_size in sizes]


class Level:
    """A `schedule.Level` for up to `capacity` pairs. Its flow is (B, 2, H, W)."""

    def __init__(
        self, size: schedule.Size, parameters: Parameters, capacity: int, device: torch.device
    ) -> None:
        height, width = self._size = size
        pitch = triton.cdiv(width, 32) * 32
        self._parameters = parameters
        self._shape = capacity, height, width, pitch
        self._tiles = triton.cdiv(width, _TILE["COLUMNS"]), triton.cdiv(height, _TILE["ROWS"])
        self._tolerance = int(schedule.tolerance(size, parameters) * kernels.CHANGE_UNITS.value)
        self._state = torch.zeros(2, capacity, 6, height, pitch, dtype=torch.float32, device=device)
        self._terms = self._state.new_zeros(capacity, 3, height, pitch)
        self._sides = torch.zeros(capacity, dtype=torch.int64, device=device)
        self._changes = self._sides.new_zeros(parameters.inner_iterations + 1, capacity)
        self._replay = _captured(self._round) if device.type == "cuda" else None

    def shrink(self, finer_images: Tensor) -> Tensor:
        # `interpolate` can't be given a size and a spacing at once.
        step = self._parameters.scale_step
        resample = torch.ops.aten.upsample_bilinear2d
        return resample(finer_images[:, None], self._size, False, step, step)[:, 0]

    def start(self, images: Tensor, coarser_flow: Tensor | None) -> None:
        self._earlier = images[:-1].contiguous()
        later = images[1:]
        edged = functional.pad(later[:, None], [1] * 4, "replicate")[:, 0]
        gx = (edged[:, 1:-1, 2:] - edged[:, 1:-1, :-2]) / 2
        gy = (edged[:, 2:, 1:-1] - edged[:, :-2, 1:-1]) / 2
        self._samples = functional.pad(torch.stack([later, gx, gy], 1), [kernels.BORDER.value] * 4)
        self._sides.zero_()
        state = self._state[0, : len(later)].zero_()
        if coarser_flow is not None:
            flow = coarser_flow / self._parameters.scale_step
            state[:, :2, :, : self._size[1]] = functional.interpolate(
                flow, self._size, mode="bilinear"
            )

    def warp(self) -> None:
        count = len(self._earlier)
        arrays = self._state, self._sides, self._terms, self._earlier, self._samples
        kernels.warp[*self._tiles, count](*arrays, *self._shape, **_TILE)
        self._changes[0, :count] = _UNSETTLED
        self._changes[0, count:] = 0

    def relax(self) -> bool:
        (self._replay or self._round)()
        return max(self._changes[0].tolist()) <= self._tolerance

    def flow(self) -> Tensor:
        count = len(self._earlier)
        even, odd = self._state[:, :count, :2, :, : self._size[1]]
        return torch.where(self._sides[:count, None, None, None] % 2 == 0, even, odd)

    def _round(self) -> None:
        parameters, changes = self._parameters, self._changes
        grid = *self._tiles, len(self._sides)
        progress = changes, self._tolerance
        steps = parameters.tau, parameters.theta, parameters.data_weight * parameters.theta
        kernels.median[grid](
            self._state, self._sides, *progress, *self._shape, parameters.median_size_px, **_TILE
        )
        for number in range(parameters.inner_iterations):
            kernels.iterate[grid](
                self._state,
                self._sides,
                self._terms,
                *progress,
                number,
                *steps,
                *self._shape,
                **_TILE,
            )
        iterated = changes[:-1] > self._tolerance
        self._sides += iterated.sum(0) + iterated[0]
        changes[0] = changes[-1]
        changes[1:] = 0


def _captured(work: Callable[[], None]) -> Callable[[], None]:
    """Record launches in a CUDA graph: from Python, launching takes longer than running them."""
    work()  # Triton compiles on the first launch, which can't be recorded.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
        work()
    return graph.replay
