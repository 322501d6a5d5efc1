"""The settings of the algorithm."""

from typing import Literal

from pydantic import Field

from slrkit.options import Options


class Parameters(Options):
    """TV-L1's parameters, with the meanings and defaults of OpenCV's DualTVL1OpticalFlow."""

    tau: float = Field(default=0.25, ge=0.001, le=0.25)
    """The time step. The iteration is unstable above 0.25."""
    data_weight: float = Field(default=0.15, gt=0, le=100)
    """Lambda, the weight of brightness error against smoothness: less gives smoother flow."""
    theta: float = Field(default=0.3, ge=0.01, le=100)
    """How loosely the brightness and smoothness terms are coupled."""
    scales: int = Field(default=5, ge=1, le=100)
    """The most pyramid levels. More levels follow faster motion."""
    scale_step: float = Field(default=0.8, gt=0, lt=1)
    """The size of each level relative to the next finer one."""
    warps: int = Field(default=5, ge=1, le=100)
    """How often the brightness error is linearised on each level."""
    epsilon: float = Field(default=0.01, ge=0, le=100)
    """A warp ends once an iteration changes the flow by no more than this, in RMS pixels."""
    outer_iterations: int = Field(default=10, ge=1, le=1000)
    """The most rounds in a warp, each a median filter and then `inner_iterations`."""
    inner_iterations: int = Field(default=30, ge=1, le=1000)
    """The most iterations in a round."""
    median_size_px: Literal[1, 3, 5] = 5
    """The side of the median filter's window; 1 turns the filter off."""
