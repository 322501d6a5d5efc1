"""The CPU's inner loops, vectorised by hand. They allocate nothing and release the GIL.

They work on a level's `planes`, (PLANES, H + 1, columns) float32. Zeros lie above and left of the
pixels and fill each row up to whole vectors, so most edges need no code of their own; `inside`
is 1 for the columns that hold pixels. Flow is held in units of theta / tau pixels, which leaves
the dual update without constants.
"""

from functools import partial
from typing import Any

import numba
import numpy as np

from slrkit_plugins.tvl1 import simd
from slrkit_plugins.tvl1.schedule import FLAT
from slrkit_plugins.tvl1.simd import LANES, load, store

PLANES = 13
U, V = 0, 1  # The flow.
UX, UY, VX, VY = 2, 3, 4, 5  # The dual field of each of its components, negated.
GX, GY, ERROR = 6, 7, 8  # The linearised brightness error is ERROR + GX * U + GY * V.
INVERSE = 9  # 1 / (tau * (GX² + GY²))
WARPED_U, WARPED_V = 10, 11  # The flow at which it was linearised.
FIRST = 12  # The earlier image.

TOP, LEFT = 1, LANES
BORDER = 4
"""The zeros around the later image: a whole bicubic window."""

# Without the runtime (`_nrt`), passing arrays around costs no reference counting.
_jit: Any = partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
_kernel = _jit(cache=True, nogil=True)
_inline = _jit(forceinline=True, no_cpython_wrapper=True)


@_kernel
def differentiate(image: np.ndarray, samples: np.ndarray) -> None:
    """Interleave an image with twice its central differences, so that one load gets all three."""
    height, width = image.shape
    for y in range(height):
        row, above, below = image[y], image[max(y - 1, 0)], image[min(y + 1, height - 1)]
        target = samples[BORDER + y, BORDER:]
        left = here = row[0]
        for x in range(width):
            right = row[numba.uintp(min(x + 1, width - 1))]
            target[x, 0], target[x, 1], target[x, 2] = here, right - left, below[x] - above[x]
            left, here = here, right


@_inline
def _weigh(t: Any, weights: np.ndarray, at: int) -> None:
    """Weigh the samples at -1, 0, 1 and 2 for the point `t`: Keys' kernel with a = -0.75."""
    outer = 0.75 * t * (t - 1)
    near = (1.25 * t - 2.25) * t * t + 1
    store(weights, (at,), outer * (1 - t))
    store(weights, (at + LANES,), near)
    store(weights, (at + 2 * LANES,), 1 - near - outer)
    store(weights, (at + 3 * LANES,), outer * t)


@_inline
def _at(array: np.ndarray, index: int) -> Any:
    """Index without the test for a negative index."""
    return array[numba.uintp(index)]


@_inline
def _across(samples: np.ndarray, y: int, x: int, weights: np.ndarray, at: int) -> Any:
    return (
        _at(weights, at) * simd.load_four(samples, (y, x))
        + _at(weights, at + LANES) * simd.load_four(samples, (y, x + 4))
        + _at(weights, at + 2 * LANES) * simd.load_four(samples, (y, x + 8))
        + _at(weights, at + 3 * LANES) * simd.load_four(samples, (y, x + 12))
    )


@_kernel
def warp(
    planes: np.ndarray,
    inside: np.ndarray,
    samples: np.ndarray,
    indices: np.ndarray,
    work: np.ndarray,
    tau: float,
    unit_px: float,
    slack: float,
) -> None:
    """Linearise again in each vector whose flow has moved by over `slack` since it last was.

    Args:
        samples: From `differentiate`, with its last two axes joined.
        indices: (3, columns) uint32 of scratch.
        work: (13 * columns,) float32 of scratch. Three passes over a row, with this between them,
            are faster than one.
    """
    _, rows, columns = planes.shape
    stale, lefts, tops = indices[0], indices[1], indices[2]
    weights, values, places = work, work[8 * columns :], work[12 * columns :]
    for x in range(columns):
        places[x] = x - LEFT + BORDER - 1
    last_left, last_top = samples.shape[1] // 4 - 4, samples.shape[0] - 4
    for y in range(TOP, rows):
        count = 0
        for x in range(LEFT, columns, LANES):
            du = load(planes, (U, y, x)) - load(planes, (WARPED_U, y, x))
            dv = load(planes, (V, y, x)) - load(planes, (WARPED_V, y, x))
            stale[numba.uintp(count)] = x
            count += simd.largest(max(simd.absolute(du), simd.absolute(dv))) > np.float32(slack)
        for n in range(count):
            x, at = stale[n], n * LANES
            u, v = load(planes, (U, y, x)) * unit_px, load(planes, (V, y, x)) * unit_px
            whole_u, whole_v = simd.floor(u), simd.floor(v)
            _weigh(u - whole_u, weights, 8 * at)
            _weigh(v - whole_v, weights, 8 * at + 4 * LANES)
            store(lefts, (at,), min(max(whole_u + load(places, (x,)), 0), last_left) * 4)
            store(tops, (at,), min(max(whole_v + (y - TOP + BORDER - 1), 0), last_top))
        for pixel in range(count * LANES):
            left, top = lefts[pixel], tops[pixel]
            at = pixel + 7 * (pixel & -LANES)
            value = (
                _at(weights, at + 4 * LANES) * _across(samples, top, left, weights, at)
                + _at(weights, at + 5 * LANES) * _across(samples, top + 1, left, weights, at)
                + _at(weights, at + 6 * LANES) * _across(samples, top + 2, left, weights, at)
                + _at(weights, at + 7 * LANES) * _across(samples, top + 3, left, weights, at)
            )
            store(values, (4 * pixel,), value)
        for n in range(count):
            x = stale[n]
            u, v = load(planes, (U, y, x)), load(planes, (V, y, x))
            later, gx, gy, _ = simd.load_channels(values, (4 * LANES * n,))
            gain = load(inside, (x,)) * (unit_px / 2)
            gx, gy = gx * gain, gy * gain
            store(planes, (GX, y, x), gx)
            store(planes, (GY, y, x), gy)
            store(planes, (ERROR, y, x), later - load(planes, (FIRST, y, x)) - gx * u - gy * v)
            store(
                planes,
                (INVERSE, y, x),
                (1 / tau) / max(gx * gx + gy * gy, FLAT * unit_px * unit_px),
            )
            store(planes, (WARPED_U, y, x), u)
            store(planes, (WARPED_V, y, x), v)


@_inline
def _five(codes: np.ndarray, y: int, x: int) -> Any:
    a, b, c = load(codes, (y, x - 2)), load(codes, (y, x - 1)), load(codes, (y, x))
    return simd.sort((a, b, c, load(codes, (y, x + 1)), load(codes, (y, x + 2))))


@_inline
def _three(codes: np.ndarray, y: int, x: int) -> Any:
    return simd.sort((load(codes, (y, x - 1)), load(codes, (y, x)), load(codes, (y, x + 1))))


@_inline
def _middle(six: Any, five: Any) -> Any:
    """Find the median of two sorted runs."""
    low = min(min(six[5], max(six[4], five[0])), min(max(six[3], five[1]), max(six[2], five[2])))
    return min(low, min(max(six[1], five[3]), max(six[0], five[4])))


@_kernel
def encode(plane: np.ndarray, width: int, codes: np.ndarray) -> float:
    """Round a plane to 16 bits of its own range, which doubles the lanes of the median filter.

    `codes` gets two copies of each edge pixel around the image. Returns the size of a step.
    """
    rows, columns = plane.shape
    peak = simd.spread(1e-3)
    for at in range(0, plane.size, LANES):
        peak = max(simd.absolute(load(plane, (0, at))), peak)
    step = simd.largest(peak) / np.float32(32767)
    for y in range(codes.shape[0]):
        source = min(max(TOP + y - 2, TOP), rows - 1)
        for x in range(LEFT, columns, LANES):
            store(codes, (y, x), load(plane, (source, x)) * (1 / step) + 32768.5)
        codes[y, LEFT - 2] = codes[y, LEFT - 1] = codes[y, LEFT]
        codes[y, LEFT + width] = codes[y, LEFT + width + 1] = codes[y, LEFT + width - 1]
    return step


@_kernel
def decode(codes: np.ndarray, step: float, inside: np.ndarray, plane: np.ndarray) -> None:
    rows, columns = plane.shape
    for y in range(TOP, rows):
        for x in range(LEFT, columns, LANES):
            steps = simd.load_as_floats(codes, (y - TOP, x)) - 32768
            store(plane, (y, x), steps * step * load(inside, (x,)))


@_kernel
def median_of_9(codes: np.ndarray, medians: np.ndarray) -> None:
    for y in range(medians.shape[0]):
        for x in range(LEFT, codes.shape[1] - LANES, 2 * LANES):
            six = simd.merge(_three(codes, y + 1, x), _three(codes, y + 2, x))
            store(medians, (y, x), simd.merge(six, _three(codes, y + 3, x))[4])


@_kernel
def median_of_25(codes: np.ndarray, medians: np.ndarray) -> None:
    """Slide down two rows at a time, sorting each row of five and merging each two rows once."""
    for x in range(LEFT, codes.shape[1] - LANES, 2 * LANES):
        above, centre, below = _five(codes, 0, x), _five(codes, 2, x), _five(codes, 3, x)
        upper = simd.merge(_five(codes, 1, x), centre)
        for y in range(0, medians.shape[0], 2):
            last = _five(codes, y + 4, x)
            lower = simd.merge(below, last)
            # Of the 20 values that two windows share, only the middle six can be a median.
            shared = simd.merge(upper, lower)[7:13]
            store(medians, (y, x), _middle(shared, above))
            below = _five(codes, y + 5, x)
            store(medians, (y + 1, x), _middle(shared, below))
            above, centre, upper = centre, last, lower


@_inline
def _divergence(planes: np.ndarray, dual: int, y: int, x: int) -> Any:
    across = load(planes, (dual, y, x)) - load(planes, (dual, y, x - 1))
    return across + load(planes, (dual + 1, y, x)) - load(planes, (dual + 1, y - 1, x))


@_inline
def _ascend(planes: np.ndarray, y: int, below: int, x: int, has_right: Any) -> None:
    """Update one vector of the dual field."""
    u, v = load(planes, (U, y, x)), load(planes, (V, y, x))
    ux, uy = (u - load(planes, (U, y, x + 1))) * has_right, u - load(planes, (U, below, x))
    vx, vy = (v - load(planes, (V, y, x + 1))) * has_right, v - load(planes, (V, below, x))
    # Dividing by 1 + n takes off the share 1 / (1 + 1 / n), whose rough error vanishes with n.
    u_share = simd.rough_reciprocal(1 + simd.rough_reciprocal_root(ux * ux + uy * uy))
    v_share = simd.rough_reciprocal(1 + simd.rough_reciprocal_root(vx * vx + vy * vy))
    ux, uy = ux + load(planes, (UX, y, x)), uy + load(planes, (UY, y, x))
    vx, vy = vx + load(planes, (VX, y, x)), vy + load(planes, (VY, y, x))
    store(planes, (UX, y, x), ux - ux * u_share)
    store(planes, (UY, y, x), uy - uy * u_share)
    store(planes, (VX, y, x), vx - vx * v_share)
    store(planes, (VY, y, x), vy - vy * v_share)


@_kernel
def iterate(
    planes: np.ndarray, inside: np.ndarray, tau: float, reach: float, tolerance: float, most: int
) -> bool:
    """Iterate until the flow's summed squared change is within `tolerance`, and say if it was.

    The dual update follows one row behind the flow's, in place, while both rows are in the cache.
    """
    _, rows, columns = planes.shape
    last = columns - LANES
    for _ in range(most):
        # Sums that start above zero stay clear of denormal numbers, which are slow.
        change_u = change_v = simd.spread(1e-30)
        for y in range(TOP, rows + 1):
            for x in range(LEFT, columns if y < rows else 0, LANES):
                u, v = load(planes, (U, y, x)), load(planes, (V, y, x))
                gx, gy = load(planes, (GX, y, x)), load(planes, (GY, y, x))
                error = load(planes, (ERROR, y, x)) + gx * u + gy * v
                pull = min(max(error * load(planes, (INVERSE, y, x)), -reach), reach)
                du = _divergence(planes, UX, y, x) + pull * gx
                dv = _divergence(planes, VX, y, x) + pull * gy
                store(planes, (U, y, x), u - tau * du)
                store(planes, (V, y, x), v - tau * dv)
                change_u, change_v = change_u + du * du, change_v + dv * dv
            if y > TOP:
                below = min(y, rows - 1)
                for x in range(LEFT, last, LANES):
                    _ascend(planes, y - 1, below, x, 1)
                _ascend(planes, y - 1, below, last, load(inside, (last + 1,)))
        if simd.total(change_u + change_v) * tau * tau <= tolerance:
            return True
    return False
