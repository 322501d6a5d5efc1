"""The coarse-to-fine schedule, which every device follows.

The method is that of Zach, Pock and Bischof (2007), in the form of Sánchez, Meinhardt-Llopis and
Facciolo (2013) with the median filter that OpenCV adds.
"""

from typing import NamedTuple, Protocol, TypeVar

from slrkit_plugins.tvl1.parameters import Parameters

Array = TypeVar("Array")
Size = tuple[int, int]

_SMALLEST_SIDE_PX = 16


class Steps(NamedTuple):
    """The constants of one level's iterations. Kernels hold the dual field times theta."""

    tau: float
    shrinkage: float
    """Tau over theta."""
    reach: float
    """Lambda times theta: the longest brightness step, in image gradients."""
    tolerance: float
    """The summed squared change of the flow at which a warp ends."""
    rounds: int
    iterations: int
    median_size_px: int


class Level(Protocol[Array]):
    """The flow between consecutive images of one size, and its dual field."""

    def warp(self) -> None:
        """Linearise the brightness error around the present flow."""

    def relax(self, steps: Steps) -> None:
        """Minimise the linearised energy. Each pair stops on its own."""

    def flow(self) -> Array:
        """Return the flow, for `Kernels.start` on the next level or for the caller."""


class Kernels(Protocol[Array]):
    """What a device provides. Sizes are (H, W)."""

    def shrink(self, images: Array, size: Size, step: float) -> Array:
        """Resample bilinearly, at a spacing of exactly 1 / `step` pixels."""

    def start(self, images: Array, coarser: Array | None, gain: float) -> Level[Array]:
        """Begin with the `coarser` level's flow, enlarged and times `gain`, or with none."""


def solve(kernels: Kernels[Array], images: Array, size: Size, parameters: Parameters) -> Array:
    """Find the flow between consecutive grey images, (T, H, W) float32 in 0..255."""
    step = parameters.scale_step
    pyramid = [(images, size)]
    while len(pyramid) < parameters.scales:
        size = round(size[0] * step), round(size[1] * step)
        if min(size) < _SMALLEST_SIDE_PX:
            break
        pyramid.append((kernels.shrink(pyramid[-1][0], size, step), size))

    flow = None
    for images, (height, width) in reversed(pyramid):
        steps = Steps(
            tau=parameters.tau,
            shrinkage=parameters.tau / parameters.theta,
            reach=parameters.data_weight * parameters.theta,
            tolerance=parameters.epsilon**2 * height * width,
            rounds=parameters.outer_iterations,
            iterations=parameters.inner_iterations,
            median_size_px=parameters.median_size_px,
        )
        level = kernels.start(images, flow, 1 / step)
        for _ in range(parameters.warps):
            level.warp()
            level.relax(steps)
        flow = level.flow()
    assert flow is not None
    return flow
