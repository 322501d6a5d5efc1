"""The kernels for the CPU: one pair of frames at a time, on one core, without the GIL."""

from typing import Any

import cv2
import numba
import numpy as np

from slrkit_plugins.tvl1.schedule import Size, Steps
from slrkit_plugins.tvl1.simd import LANES, floor, load, merge, sort, spread, sqrt, store, total

# A level's planes: the flow, the dual field of each of its components, the warped image's
# gradient, the reciprocal of that gradient's squared length, and the brightness error at no flow.
U, V, UX, UY, VX, VY, GX, GY, INVERSE, ERROR = range(10)
# Planes have a row of zeros above and a vector of zeros to the left, and rows are filled up to
# whole vectors with zeros, so that edges need no code of their own.
TOP, LEFT = 1, LANES
# The zeros around the image that is sampled: a whole bicubic window.
BORDER = 4

_compiled = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
_inner = numba.njit(
    error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
)


def shrink(images: np.ndarray, size: Size, step: float) -> np.ndarray:
    return np.stack([cv2.resize(image, None, fx=step, fy=step) for image in images])


def start(images: np.ndarray, coarser: np.ndarray | None, gain: float) -> "Level":
    return Level(images, coarser, gain)


class Level:
    def __init__(self, images: np.ndarray, coarser: np.ndarray | None, gain: float) -> None:
        _, height, width = images.shape
        columns = LEFT + -(-width // LANES) * LANES
        self._width = width
        self._planes = _aligned_zeros(ERROR + 1, TOP + height + 1, columns)
        self._flow = self._planes[: V + 1, TOP:-1, LEFT : LEFT + width]
        if coarser is not None:
            for fine, coarse in zip(self._flow, coarser, strict=True):
                np.multiply(cv2.resize(coarse, (width, height)), gain, out=fine)
        self._first = np.zeros((height, columns), np.float32)
        self._first[:, LEFT : LEFT + width] = images[0]
        self._second = _aligned_zeros(height + 2 * BORDER, width + 2 * BORDER, 4)
        _differentiate(images[1], self._second)
        self._inside = np.zeros(columns + 1, np.float32)
        self._inside[LEFT : LEFT + width] = 1
        self._scratch = _aligned_zeros(height + 5, columns + LANES)

    def warp(self) -> None:
        _warp(self._planes, self._first, self._second, self._inside)

    def relax(self, steps: Steps) -> None:
        for _ in range(steps.rounds):
            if steps.median_size_px > 1:
                _median(
                    self._planes, self._scratch, self._inside, self._width, steps.median_size_px
                )
            if _iterate(
                self._planes,
                self._inside,
                steps.tau,
                steps.shrinkage,
                steps.reach,
                steps.tolerance,
                steps.iterations,
            ):
                break

    def flow(self) -> np.ndarray:
        return self._flow


def _aligned_zeros(*shape: int) -> np.ndarray:
    count = int(np.prod(shape))
    memory = np.zeros(count + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][:count].reshape(shape)


@_compiled
def _differentiate(image: np.ndarray, samples: np.ndarray) -> None:
    """Interleave an image with its central differences, so that one load fetches all three."""
    height, width = image.shape
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            samples[BORDER + y, BORDER + x, 0] = image[y, x]
            samples[BORDER + y, BORDER + x, 1] = (image[y, right] - image[y, left]) * np.float32(
                0.5
            )
            samples[BORDER + y, BORDER + x, 2] = (image[below, x] - image[above, x]) * np.float32(
                0.5
            )


@_inner
def _cubic(t: Any) -> Any:
    """Weigh the samples at -1, 0, 1 and 2 for the point `t`: Keys' kernel with a = -0.75."""
    s = 1 - t
    return (
        -0.75 * t * s * s,
        (1.25 * t - 2.25) * t * t + 1,
        (1.25 * s - 2.25) * s * s + 1,
        -0.75 * s * t * t,
    )


@_compiled
def _warp(planes: np.ndarray, first: np.ndarray, second: np.ndarray, inside: np.ndarray) -> None:
    height, columns = first.shape
    work = np.empty((14, columns), np.float32)
    sums = np.empty((1, LANES), np.float32)
    for x in range(columns):
        work[13, x] = x - LEFT + BORDER - 1
    for y in range(height):
        for x in range(LEFT, columns, LANES):
            u, v = load(planes, (U, TOP + y, x)), load(planes, (V, TOP + y, x))
            whole_u, whole_v = floor(u), floor(v)
            across, down = _cubic(u - whole_u), _cubic(v - whole_v)
            for tap in range(4):
                store(work, (tap, x), across[tap])
                store(work, (4 + tap, x), down[tap])
            store(work, (8, x), min(max(whole_u + load(work, (13, x)), 0), second.shape[1] - 4))
            store(work, (9, x), min(max(whole_v + (y + BORDER - 1), 0), second.shape[0] - 4))
        for x in range(LEFT, columns):
            left, top = int(work[8, x]), int(work[9, x])
            near = far = spread(0)
            for tap in range(4):
                near = near + work[4 + tap, x] * load(second, (top + tap, left, 0))
                far = far + work[4 + tap, x] * load(second, (top + tap, left + 2, 0))
            store(sums, (0, 0), near * work[0, x] + far * work[2, x])
            a, b, c = sums[0, 0], sums[0, 1], sums[0, 2]
            store(sums, (0, 0), near * work[1, x] + far * work[3, x])
            work[10, x], work[11, x], work[12, x] = a + sums[0, 4], b + sums[0, 5], c + sums[0, 6]
        for x in range(LEFT, columns, LANES):
            u, v = load(planes, (U, TOP + y, x)), load(planes, (V, TOP + y, x))
            keep = load(inside, (x,))
            gx, gy = load(work, (11, x)) * keep, load(work, (12, x)) * keep
            store(planes, (GX, TOP + y, x), gx)
            store(planes, (GY, TOP + y, x), gy)
            store(planes, (INVERSE, TOP + y, x), 1 / max(gx * gx + gy * gy, 1.2e-7))
            store(
                planes,
                (ERROR, TOP + y, x),
                load(work, (10, x)) - load(first, (y, x)) - gx * u - gy * v,
            )


@_inner
def _sorted_five(rows: np.ndarray, y: int, x: int) -> Any:
    return sort(
        (
            load(rows, (y, x - 2)),
            load(rows, (y, x - 1)),
            load(rows, (y, x)),
            load(rows, (y, x + 1)),
            load(rows, (y, x + 2)),
        )
    )


@_inner
def _sorted_three(rows: np.ndarray, y: int, x: int) -> Any:
    return sort((load(rows, (y, x - 1)), load(rows, (y, x)), load(rows, (y, x + 1))))


@_inner
def _middle(six: Any, five: Any) -> Any:
    """Find the median of two sorted runs."""
    low = min(min(six[5], max(six[4], five[0])), min(max(six[3], five[1]), max(six[2], five[2])))
    return min(low, min(max(six[1], five[3]), max(six[0], five[4])))


@_compiled
def _median(
    planes: np.ndarray, rows: np.ndarray, inside: np.ndarray, width: int, size: int
) -> None:
    height, columns = planes.shape[1] - TOP - 1, planes.shape[2]
    for plane in range(V + 1):
        for y in range(height + 5):
            source = TOP + min(max(y - 2, 0), height - 1)
            for x in range(LEFT, columns, LANES):
                store(rows, (y, x), load(planes, (plane, source, x)))
            store(rows, (y, 0), spread(planes[plane, source, LEFT]))
            store(rows, (y, LEFT + width), spread(planes[plane, source, LEFT + width - 1]))
        for x in range(LEFT, columns, LANES):
            keep = load(inside, (x,))
            if size == 3:
                for y in range(height):
                    six = merge(_sorted_three(rows, y + 1, x), _sorted_three(rows, y + 2, x))
                    store(
                        planes,
                        (plane, TOP + y, x),
                        merge(six, _sorted_three(rows, y + 3, x))[4] * keep,
                    )
                continue
            above, centre = _sorted_five(rows, 0, x), _sorted_five(rows, 2, x)
            upper = merge(_sorted_five(rows, 1, x), centre)
            for y in range(0, height, 2):
                last = _sorted_five(rows, y + 4, x)
                lower = merge(_sorted_five(rows, y + 3, x), last)
                shared = merge(upper, lower)[7:13]
                store(planes, (plane, TOP + y, x), _middle(shared, above) * keep)
                store(
                    planes,
                    (plane, TOP + y + 1, x),
                    _middle(shared, _sorted_five(rows, y + 5, x)) * keep,
                )
                above, centre, upper = centre, last, lower


@_compiled
def _iterate(
    planes: np.ndarray,
    inside: np.ndarray,
    tau: float,
    shrinkage: float,
    reach: float,
    tolerance: float,
    iterations: int,
) -> int:
    height, columns = planes.shape[1] - TOP - 1, planes.shape[2]
    for n in range(iterations):
        change = spread(1e-30)
        for y in range(TOP, TOP + height + 1):
            if y < TOP + height:
                for x in range(LEFT, columns, LANES):
                    u, v = load(planes, (U, y, x)), load(planes, (V, y, x))
                    gx, gy = load(planes, (GX, y, x)), load(planes, (GY, y, x))
                    error = load(planes, (ERROR, y, x)) + gx * u + gy * v
                    pull = min(max(error * load(planes, (INVERSE, y, x)), -reach), reach)
                    du = (
                        (load(planes, (UX, y, x)) - load(planes, (UX, y, x - 1)))
                        + (load(planes, (UY, y, x)) - load(planes, (UY, y - 1, x)))
                        - pull * gx
                    )
                    dv = (
                        (load(planes, (VX, y, x)) - load(planes, (VX, y, x - 1)))
                        + (load(planes, (VY, y, x)) - load(planes, (VY, y - 1, x)))
                        - pull * gy
                    )
                    store(planes, (U, y, x), u + du)
                    store(planes, (V, y, x), v + dv)
                    change = change + (du * du + dv * dv)
            if y > TOP:
                below = min(y, TOP + height - 1)
                for x in range(LEFT, columns, LANES):
                    keep = load(inside, (x + 1,))
                    u, v = load(planes, (U, y - 1, x)), load(planes, (V, y - 1, x))
                    ux, uy = (
                        (load(planes, (U, y - 1, x + 1)) - u) * keep,
                        load(planes, (U, below, x)) - u,
                    )
                    vx, vy = (
                        (load(planes, (V, y - 1, x + 1)) - v) * keep,
                        load(planes, (V, below, x)) - v,
                    )
                    a = 1 / (1 + shrinkage * sqrt(ux * ux + uy * uy))
                    b = 1 / (1 + shrinkage * sqrt(vx * vx + vy * vy))
                    store(planes, (UX, y - 1, x), (load(planes, (UX, y - 1, x)) + tau * ux) * a)
                    store(planes, (UY, y - 1, x), (load(planes, (UY, y - 1, x)) + tau * uy) * a)
                    store(planes, (VX, y - 1, x), (load(planes, (VX, y - 1, x)) + tau * vx) * b)
                    store(planes, (VY, y - 1, x), (load(planes, (VY, y - 1, x)) + tau * vy) * b)
        if total(change) <= tolerance:
            return n + 1
    return 0
