"""The GPU's inner loops, in Triton. Each program takes one tile of one pair.

state: (2, B, 6, H, pitch) float32. Flow u and v, then theta times the dual field: ux, uy, vx,
    vy. A pass reads one side and writes the other.
sides: (B,) int64. Its parity says which side holds each pair at the start of a round.
terms: (B, 3, H, pitch) float32: e, gx and gy of the brightness error e + gx * u + gy * v.
changes: (inner iterations + 1, B) int64. Row n is the summed squared change that iteration
    n - 1 made. Integers add up to the same in any order, so results can be repeated exactly.
"""

# mypy: disable-error-code="no-untyped-def"
# Triton reads annotations as its own types, so only compile-time constants have them.

import triton
import triton.language as tl

from slrkit_plugins.tvl1 import schedule

CHANGE_UNITS = tl.constexpr(2.0**20)
"""The counts in `changes` to one square pixel."""
BORDER = tl.constexpr(4)
"""The zeros around the later image: a whole bicubic window."""
_FLAT = tl.constexpr(schedule.FLAT)

# Left to itself, Triton compiles again for each integer that is 1 or a multiple of 16.
_kernel = triton.jit(do_not_specialize=["pairs", "height", "width", "pitch", "number", "tolerance"])


@triton.jit
def _tile(ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    # One axis, not two: with two, Triton may lay the threads of a gather down the columns.
    place = tl.arange(0, ROWS * COLUMNS)
    return tl.program_id(1) * ROWS + place // COLUMNS, tl.program_id(0) * COLUMNS + place % COLUMNS


@triton.jit
def _side(state, sides, passes, pairs, plane):
    """Point to this program's pair as it is after so many passes of the round."""
    pair = tl.program_id(2)
    return state + (((tl.load(sides + pair) + passes) & 1) * pairs + pair) * 6 * plane


@triton.jit
def _cubic(t, tap: tl.constexpr):
    """Weigh the sample at `tap` - 1 for the point `t`: Keys' kernel with a = -0.75."""
    if tap >= 2:
        t = 1 - t
    if tap == 0 or tap == 3:
        return -0.75 * t * (1 - t) * (1 - t)
    else:
        return (1.25 * t - 2.25) * t * t + 1


@_kernel
def warp(
    state,
    sides,
    terms,
    images,
    samples,
    pairs,
    height,
    width,
    pitch,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """Fill `terms` from `images`, (B, H, W), and `samples`: later images and gradients."""
    pair, plane = tl.program_id(2), height * pitch
    y, x = _tile(ROWS, COLUMNS)
    inside, at = (y < height) & (x < width), y * pitch + x
    source = _side(state, sides, 0, pairs, plane) + at
    u, v = tl.load(source, inside, 0.0), tl.load(source + plane, inside, 0.0)
    whole_u, whole_v = tl.floor(u), tl.floor(v)
    rows, columns = height + 2 * BORDER, width + 2 * BORDER
    left = tl.minimum(tl.maximum(whole_u + (x + BORDER - 1), 0), columns - 4).to(tl.int32)
    top = tl.minimum(tl.maximum(whole_v + (y + BORDER - 1), 0), rows - 4).to(tl.int32)
    window = samples + pair * 3 * rows * columns + (top * columns + left)
    later, gx, gy = tl.zeros_like(u), tl.zeros_like(u), tl.zeros_like(u)
    for down in tl.static_range(4):
        for across in tl.static_range(4):
            weight = _cubic(v - whole_v, down) * _cubic(u - whole_u, across)
            tap = window + down * columns + across
            later += weight * tl.load(tap)
            gx += weight * tl.load(tap + rows * columns)
            gy += weight * tl.load(tap + 2 * rows * columns)
    earlier = tl.load(images + (pair * height + y) * width + x, inside, 0.0)
    target = terms + pair * 3 * plane + at
    tl.store(target, later - earlier - gx * u - gy * v, inside)
    tl.store(target + plane, gx, inside)
    tl.store(target + 2 * plane, gy, inside)


@triton.jit
def _order(a, b):
    return tl.minimum(a, b), tl.maximum(a, b)


@triton.jit
def _sort3(a, b, c):
    a, b = _order(a, b)
    b, c = _order(b, c)
    a, b = _order(a, b)
    return a, b, c


@triton.jit
def _sort5(a, b, c, d, e):
    a, b = _order(a, b)
    c, d, e = _sort3(c, d, e)
    a, d = _order(a, d)
    a, c = _order(a, c)
    b, e = _order(b, e)
    b, d = _order(b, d)
    b, c = _order(b, c)
    return a, b, c, d, e


@triton.jit
def _nearest(source, y, x, height, width, pitch):
    row, column = tl.minimum(tl.maximum(y, 0), height - 1), tl.minimum(tl.maximum(x, 0), width - 1)
    return tl.load(source + (row * pitch + column))


@triton.jit
def _three(source, y, x, height, width, pitch):
    return _sort3(
        _nearest(source, y, x - 1, height, width, pitch),
        _nearest(source, y, x, height, width, pitch),
        _nearest(source, y, x + 1, height, width, pitch),
    )


@triton.jit
def _five(source, y, x, height, width, pitch):
    return _sort5(
        _nearest(source, y, x - 2, height, width, pitch),
        _nearest(source, y, x - 1, height, width, pitch),
        _nearest(source, y, x, height, width, pitch),
        _nearest(source, y, x + 1, height, width, pitch),
        _nearest(source, y, x + 2, height, width, pitch),
    )


@triton.jit
def _median(source, y, x, height, width, pitch, SIZE: tl.constexpr):
    """Sort the window's rows, then its columns, which leaves the median near the antidiagonal."""
    if SIZE == 1:
        return _nearest(source, y, x, height, width, pitch)
    elif SIZE == 3:
        a0, a1, a2 = _three(source, y - 1, x, height, width, pitch)
        b0, b1, b2 = _three(source, y, x, height, width, pitch)
        c0, c1, c2 = _three(source, y + 1, x, height, width, pitch)
        return _sort3(_sort3(a0, b0, c0)[2], _sort3(a1, b1, c1)[1], _sort3(a2, b2, c2)[0])[1]
    else:
        a0, a1, a2, a3, a4 = _five(source, y - 2, x, height, width, pitch)
        b0, b1, b2, b3, b4 = _five(source, y - 1, x, height, width, pitch)
        c0, c1, c2, c3, c4 = _five(source, y, x, height, width, pitch)
        d0, d1, d2, d3, d4 = _five(source, y + 1, x, height, width, pitch)
        e0, e1, e2, e3, e4 = _five(source, y + 2, x, height, width, pitch)
        _, _, _, d0, e0 = _sort5(a0, b0, c0, d0, e0)
        _, _, c1, d1, e1 = _sort5(a1, b1, c1, d1, e1)
        _, b2, c2, d2, _ = _sort5(a2, b2, c2, d2, e2)
        a3, b3, c3, _, _ = _sort5(a3, b3, c3, d3, e3)
        a4, b4, _, _, _ = _sort5(a4, b4, c4, d4, e4)
        low = tl.maximum(tl.maximum(d0, c1), tl.maximum(b2, a3))
        high = tl.minimum(tl.minimum(e1, d2), tl.minimum(c3, b4))
        return _sort3(low, _sort5(e0, d1, c2, b3, a4)[2], high)[1]


@_kernel
def median(
    state,
    sides,
    changes,
    tolerance,
    pairs,
    height,
    width,
    pitch,
    SIZE: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """Make a round's first pass: filter the flow of each unsettled pair."""
    if tl.load(changes + tl.program_id(2)) > tolerance:
        plane = height * pitch
        y, x = _tile(ROWS, COLUMNS)
        inside, at = (y < height) & (x < width), y * pitch + x
        source, target = _side(state, sides, 0, pairs, plane), _side(state, sides, 1, pairs, plane)
        for flow in range(2):
            filtered = _median(source + flow * plane, y, x, height, width, pitch, SIZE)
            tl.store(target + flow * plane + at, filtered, inside)
        for dual in tl.static_range(2, 6):
            tl.store(
                target + dual * plane + at, tl.load(source + dual * plane + at, inside), inside
            )


@triton.jit
def _divergence(dual, y, x, inside, pitch, plane):
    across = tl.load(dual, inside, 0.0) - tl.load(dual - 1, inside & (x > 0), 0.0)
    down = tl.load(dual + plane, inside, 0.0) - tl.load(dual + plane - pitch, inside & (y > 0), 0.0)
    return across + down


@triton.jit
def _descend(source, terms, y, x, height, width, pitch, reach):
    """Return the new flow at some pixels, and its squared change."""
    inside, at, plane = (y < height) & (x < width), y * pitch + x, height * pitch
    u, v = tl.load(source + at, inside, 0.0), tl.load(source + at + plane, inside, 0.0)
    gx, gy = tl.load(terms + at + plane, inside, 0.0), tl.load(terms + at + 2 * plane, inside, 0.0)
    error = tl.load(terms + at, inside, 0.0) + gx * u + gy * v
    pull = tl.minimum(tl.maximum(error / tl.maximum(gx * gx + gy * gy, _FLAT), -reach), reach)
    du = _divergence(source + at + 2 * plane, y, x, inside, pitch, plane) - pull * gx
    dv = _divergence(source + at + 4 * plane, y, x, inside, pitch, plane) - pull * gy
    return u + du, v + dv, du * du + dv * dv


@triton.jit
def _ascend(source, target, dx, dy, inside, plane, tau, theta):
    shrinkage = 1 / (1 + tau / theta * tl.sqrt(dx * dx + dy * dy))
    tl.store(target, (tl.load(source, inside, 0.0) + tau * dx) * shrinkage, inside)
    tl.store(target + plane, (tl.load(source + plane, inside, 0.0) + tau * dy) * shrinkage, inside)


@_kernel
def iterate(
    state,
    sides,
    terms,
    changes,
    tolerance,
    number,
    tau,
    theta,
    reach,
    pairs,
    height,
    width,
    pitch,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    """Do a round's iteration `number` on each unsettled pair.

    Memory sets the pace, so each pixel works out its neighbours' new flow too, and updates its
    dual field in the same pass.
    """
    pair = tl.program_id(2)
    if tl.load(changes + number * pairs + pair) > tolerance:
        plane = height * pitch
        y, x = _tile(ROWS, COLUMNS)
        inside, at = (y < height) & (x < width), y * pitch + x
        source = _side(state, sides, number + 1, pairs, plane)
        own_terms = terms + pair * 3 * plane
        u, v, change = _descend(source, own_terms, y, x, height, width, pitch, reach)
        u_right, v_right, _ = _descend(source, own_terms, y, x + 1, height, width, pitch, reach)
        u_below, v_below, _ = _descend(source, own_terms, y + 1, x, height, width, pitch, reach)
        ux, vx = (
            tl.where(x + 1 < width, u_right - u, 0.0),
            tl.where(x + 1 < width, v_right - v, 0.0),
        )
        uy, vy = (
            tl.where(y + 1 < height, u_below - u, 0.0),
            tl.where(y + 1 < height, v_below - v, 0.0),
        )
        old, new = source + at, _side(state, sides, number, pairs, plane) + at
        _ascend(old + 2 * plane, new + 2 * plane, ux, uy, inside, plane, tau, theta)
        _ascend(old + 4 * plane, new + 4 * plane, vx, vy, inside, plane, tau, theta)
        tl.store(new, u, inside)
        tl.store(new + plane, v, inside)
        counts = tl.ceil(tl.sum(change) * CHANGE_UNITS).to(tl.int64)
        tl.atomic_add(changes + (number + 1) * pairs + pair, counts, sem="relaxed")
