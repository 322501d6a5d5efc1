"""Landmarks over time, addressed by name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from slrkit.errors import ClipError
from slrkit.features.base import Arrays, Feature
from slrkit.features.layouts import Layout, layout_of


@dataclass(frozen=True, eq=False)
class Keypoints(Feature):
    """One signer's landmarks. Left and right are the signer's own.

    Attributes:
        xy: (T, V, 2) float32, pixels of the upright frame; NaN where missing.
        confidence: (T, V) float32 in 0..1; 0 where missing.
        layout: The names of the V landmarks.
        fps: Rows per second.
        size: The frame's (width, height) in the unit of `xy`, or None if the source has none.
        z: (T, V) float32 depth, on the scale of x; None for a 2-D source.
        people: The most people seen at once, the signer among them.
    """

    xy: np.ndarray
    confidence: np.ndarray
    layout: Layout
    fps: float
    size: tuple[int, int] | None = None
    z: np.ndarray | None = None
    people: int = 1

    def __post_init__(self) -> None:
        rows = (len(self.xy), len(self.layout))
        for name, shape in (("xy", (*rows, 2)), ("confidence", rows), ("z", rows)):
            array = getattr(self, name)
            if array is not None and (array.shape != shape or array.dtype != np.float32):
                raise ValueError(f"{name} must be {shape} float32, not {array.shape} {array.dtype}")

    @classmethod
    def from_rows(
        cls,
        rows: np.ndarray,
        layout: Layout,
        *,
        fps: float,
        size: tuple[int, int] | None = None,
        people: int = 1,
    ) -> Self:
        """Build from (T, V, 3) x, y, confidence or (T, V, 4) x, y, z, confidence.

        A point is missing where its confidence is not above 0 or its x or y is not finite.
        """
        rows = np.asarray(rows, np.float32)
        found = (rows[..., -1] > 0) & np.isfinite(rows[..., 0]) & np.isfinite(rows[..., 1])
        points = np.where(found[..., None], rows[..., :-1], np.float32("nan"))
        confidence = np.where(found, np.minimum(rows[..., -1], 1), np.float32(0))
        z = points[..., 2] if points.shape[-1] == 3 else None
        return cls(points[..., :2], confidence, layout, float(fps), size, z, int(people))

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, name: str) -> np.ndarray:
        """Return one landmark's (T, 2) track."""
        return self.select([name]).xy[:, 0]

    @property
    def found(self) -> np.ndarray:
        """(T, V) bool, True where the landmark was detected."""
        return ~np.isnan(self.xy[..., 0])

    def select(self, names: Sequence[str]) -> Self:
        """Keep the named landmarks, in that order."""
        first, second = self.layout.sources(tuple(names))
        return replace(
            self,
            xy=(self.xy[:, first] + self.xy[:, second]) / 2,
            confidence=np.minimum(self.confidence[:, first], self.confidence[:, second]),
            z=None if self.z is None else (self.z[:, first] + self.z[:, second]) / 2,
            layout=layout_of(self.layout.name, tuple(names)),
        )

    def take(self, rows: np.ndarray) -> Self:
        """Keep the given frames. One past the end has every landmark missing."""
        inside = rows < len(self)

        def pick(array: np.ndarray, missing: float) -> np.ndarray:
            picked = np.full((len(rows), *array.shape[1:]), missing, np.float32)
            picked[inside] = array[rows[inside]]
            return picked

        z = None if self.z is None else pick(self.z, np.nan)
        return replace(self, xy=pick(self.xy, np.nan), confidence=pick(self.confidence, 0), z=z)

    def span(self, start_s: float, end_s: float | None) -> Self:
        """Keep the frames from `start_s` up to `end_s`, or to the end."""
        first = round(start_s * self.fps)
        if first >= len(self):
            raise ClipError(
                f"its span starts at {start_s:g} s, but the keypoints end at "
                f"{len(self) / self.fps:.2f} s"
            )
        stop = len(self) if end_s is None else min(len(self), round(end_s * self.fps))
        return self.take(np.arange(first, max(stop, first + 1)))

    def resampled(self, fps: float) -> Self:
        """Change the frame rate, taking the nearest frame in time."""
        count = max(1, round(len(self) * fps / self.fps))
        # A tie goes to the earlier frame; rounding to even would repeat frames unevenly.
        rows = np.floor(np.arange(count) * self.fps / fps + (0.5 - 1e-6)).astype(int)
        return replace(self.take(np.minimum(rows, len(self) - 1)), fps=float(fps))

    def fitted(self, size: tuple[int, int]) -> Self:
        """Rescale to a frame of `size`. Keypoints of no size are taken to be in its pixels."""
        if self.size is None or self.size == size:
            return replace(self, size=size)
        scale = np.divide(size, self.size).astype(np.float32)
        z = None if self.z is None else self.z * scale[0]
        return replace(self, xy=self.xy * scale, z=z, size=size)

    def mirrored(self) -> Self:
        """Return what a mirror image would give: x reflected, left and right swapped."""
        order = self.layout.mirror_order
        xy = self.xy[:, order]
        xy[..., 0] = (self.size[0] if self.size else 0) - xy[..., 0]
        z = None if self.z is None else self.z[:, order]
        return replace(self, xy=xy, confidence=self.confidence[:, order], z=z)

    def shoulders(self) -> tuple[np.ndarray, np.float32]:
        """Return the median (2,) mid-shoulder point and shoulder width, or raise ClipError."""
        left, right = self["left_shoulder"], self["right_shoulder"]
        widths = np.hypot(*(left - right).T)
        if not (seen := widths > 0).any():
            raise ClipError("no frame shows both of the signer's shoulders")
        return np.median((left + right)[seen], axis=0) / 2, np.median(widths[seen])

    def body_centred(self) -> Self:
        """Measure in shoulder widths from the mid-shoulder point."""
        centre, width = self.shoulders()
        z = None if self.z is None else self.z / width
        return replace(self, xy=(self.xy - centre) / width, z=z, size=None)

    def to_record(self) -> tuple[Arrays, dict[str, Any]]:
        arrays = {"xy": self.xy, "confidence": self.confidence}
        if self.z is not None:
            arrays["z"] = self.z
        layout = [self.layout.name, " ".join(self.layout.points)]
        return arrays, {"layout": layout, "fps": self.fps, "size": self.size, "people": self.people}

    @classmethod
    def from_record(cls, arrays: Arrays, values: dict[str, Any]) -> Self:
        name, points = values["layout"]
        layout = layout_of(name, tuple(points.split(" ")))
        size = tuple(values["size"]) if values["size"] else None
        xy, confidence, z = arrays["xy"], arrays["confidence"], arrays.get("z")
        return cls(xy, confidence, layout, values["fps"], size, z, values["people"])

    def to_arrays(self) -> Arrays:
        extra = {"points": np.array(self.layout.points), "fps": np.array(self.fps)}
        return self.to_record()[0] | extra | ({"size": np.array(self.size)} if self.size else {})
