"""TV-L1 on the CPU: each thread solves one pair of frames at a time."""

import math
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise

import cv2
import numba
import numpy as np

from slrkit_plugins.tvl1 import cpu_kernels as kernels
from slrkit_plugins.tvl1 import schedule
from slrkit_plugins.tvl1.cpu_kernels import BORDER, LEFT, TOP, U, V
from slrkit_plugins.tvl1.parameters import Parameters
from slrkit_plugins.tvl1.simd import LANES

# The brightness error is as good as linear over this distance, so until a pixel's flow has moved
# further, later warps keep its linearisation.
_REWARP_PX = 1 / 8
_MEDIANS = {3: kernels.median_of_9, 5: kernels.median_of_25}


def flows(frames: Iterator[np.ndarray], parameters: Parameters) -> Iterator[np.ndarray]:
    """Yield the flow between consecutive grey frames, on numba's number of threads."""
    own = threading.local()

    def between(pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        if not hasattr(own, "levels"):
            sizes = schedule.level_sizes(pair[0].shape, parameters)
            own.levels = [Level(size, parameters) for size in sizes]
        field = cv2.merge(schedule.solve(own.levels, np.array(pair, np.float32), parameters))
        field *= _unit_px(parameters)
        return field

    threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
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


class Level:
    """A `schedule.Level` for one pair. Its flow is two (H, W) arrays, in the kernels' unit."""

    def __init__(self, size: schedule.Size, parameters: Parameters) -> None:
        height, width = size
        self._parameters = parameters
        self._width = width
        self._unit_px = _unit_px(parameters)
        self._reach = parameters.data_weight / self._unit_px
        self._tolerance = schedule.tolerance(size, parameters) / self._unit_px**2
        self._slack = 0.0

        columns = LEFT + _round_up(width, LANES)
        self._planes = _zeros(kernels.PLANES, TOP + height, columns)
        self._pixels = self._planes[:, TOP:, LEFT : LEFT + width]
        self._inside = _zeros(columns + 1)
        self._inside[LEFT : LEFT + width] = 1
        self._samples = _zeros(height + 2 * BORDER, width + 2 * BORDER, 4)
        self._scratch = np.zeros((3, columns), np.uint32), _zeros(13 * columns)
        rows, columns = _round_up(height, 2), LEFT + _round_up(width, 2 * LANES) + LANES
        self._codes = np.zeros((rows + 4, columns), np.uint16)
        self._medians = np.zeros((rows, columns), np.uint16)

    def shrink(self, finer_images: Sequence[np.ndarray]) -> list[np.ndarray]:
        step = self._parameters.scale_step
        return [cv2.resize(image, None, fx=step, fy=step) for image in finer_images]

    def start(
        self, images: Sequence[np.ndarray], coarser_flow: Sequence[np.ndarray] | None
    ) -> None:
        first, second = images
        self._pixels[kernels.FIRST] = first
        kernels.differentiate(second, self._samples)
        self._planes[kernels.UX : kernels.VY + 1] = 0
        if coarser_flow is None:
            self._planes[: V + 1] = 0
        else:
            for plane in U, V:
                cv2.resize(coarser_flow[plane], first.shape[::-1], dst=self._pixels[plane])
            self._planes[: V + 1] *= 1 / self._parameters.scale_step
        self._slack = -1.0

    def warp(self) -> None:
        samples = self._samples.reshape(len(self._samples), -1)
        constants = self._parameters.tau, self._unit_px, self._slack
        kernels.warp(self._planes, self._inside, samples, *self._scratch, *constants)
        self._slack = _REWARP_PX / self._unit_px

    def relax(self) -> bool:
        parameters = self._parameters
        if median := _MEDIANS.get(parameters.median_size_px):
            for plane in self._planes[U], self._planes[V]:
                step = kernels.encode(plane, self._width, self._codes)
                median(self._codes, self._medians)
                kernels.decode(self._medians, step, self._inside, plane)
        constants = parameters.tau, self._reach, self._tolerance, parameters.inner_iterations
        return kernels.iterate(self._planes, self._inside, *constants)

    def flow(self) -> tuple[np.ndarray, np.ndarray]:
        return self._pixels[U], self._pixels[V]


def _unit_px(parameters: Parameters) -> float:
    return parameters.theta / parameters.tau


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _zeros(*shape: int) -> np.ndarray:
    """Make float32 zeros that start on a cache line."""
    count = math.prod(shape)
    memory = np.zeros(count + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][:count].reshape(shape)
