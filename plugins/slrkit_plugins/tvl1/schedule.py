"""The coarse-to-fine schedule, which every device follows.

The method is that of Zach, Pock and Bischof (2007), in the form of Sánchez, Meinhardt-Llopis and
Facciolo (2013) with the median filter that OpenCV adds.
"""

from typing import Any, Protocol

from slrkit_plugins.tvl1.parameters import Parameters

Size = tuple[int, int]
"""(H, W)."""

FLAT = 2.0**-23
"""The least squared image gradient that is divided by."""

_SMALLEST_SIDE_PX = 16


class Level(Protocol):
    """One device's kernels and memory for one pyramid level, reused from call to call.

    Images are a sequence of (H, W) float32 arrays of the device's own kind, in 0..255. The form
    of the flow is up to the device.
    """

    def shrink(self, finer_images: Any) -> Any:
        """Resample bilinearly to this level, at a spacing of exactly 1 / `scale_step` pixels."""

    def start(self, images: Any, coarser_flow: Any | None) -> None:
        """Zero the dual field, and take the coarser level's flow, enlarged, or no flow."""

    def warp(self) -> None:
        """Linearise the brightness error around the present flow."""

    def relax(self) -> bool:
        """Do one outer iteration on each pair that is unsettled, and say if all have settled."""

    def flow(self) -> Any:
        """Return the flow, which is valid until the next `start`."""


def level_sizes(size: Size, parameters: Parameters) -> list[Size]:
    """List the pyramid's sizes, finest first."""
    sizes = [size]
    while len(sizes) < parameters.scales:
        height, width = (round(side * parameters.scale_step) for side in sizes[-1])
        if min(height, width) < _SMALLEST_SIDE_PX:
            break
        sizes.append((height, width))
    return sizes


def tolerance(size: Size, parameters: Parameters) -> float:
    """Give the summed squared change of the flow at which a pair has settled for this warp."""
    return parameters.epsilon**2 * size[0] * size[1]


def solve(levels: list[Level], images: Any, parameters: Parameters) -> Any:
    """Find the flow between consecutive images, with a Level for each of `level_sizes`."""
    pyramid = [images]
    for level in levels[1:]:
        pyramid.append(level.shrink(pyramid[-1]))
    flow = None
    for level in reversed(levels):
        level.start(pyramid.pop(), flow)
        for _ in range(parameters.warps):
            level.warp()
            for _ in range(parameters.outer_iterations):
                if level.relax():
                    break
        flow = level.flow()
    return flow
