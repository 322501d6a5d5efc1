"""Clips and data sets: what a reader makes of a path."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")

VIDEO_SUFFIXES = frozenset({
    ".3g2", ".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mod", ".mov",
    ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".qt", ".swf", ".ts", ".vob", ".webm", ".wmv",
})  # fmt: skip
KEYPOINT_FILES = frozenset({".pose", ".npz", ".parquet"})
"""What makes a file in a folder a clip. A .csv or .json there is more often labels."""
KEYPOINT_SUFFIXES = KEYPOINT_FILES | {".csv", ".json"}


@dataclass(frozen=True, slots=True)
class Clip:
    """One sign: a video, stored keypoints or both, whole or a span of it.

    Attributes:
        id: Unique in its data set, and free of absolute paths.
        keypoints: A keypoint file, or a folder of per-frame files. Extractors that read files
            also look beside the video.
        start_s, end_s: The span, in seconds from the first frame; None means to the end.
        box: The annotated signer box (left, top, right, bottom), in pixels of the upright frame,
            or in fractions of its size if no value exceeds 1.
        mirrored: The recording is a mirror image, which reading undoes.
    """

    id: str
    video: Path | None = None
    keypoints: Path | None = None
    gloss: str = ""
    split: Split | None = None
    signer: str | None = None
    start_s: float = 0.0
    end_s: float | None = None
    box: tuple[float, float, float, float] | None = None
    mirrored: bool = False

    @classmethod
    def at(cls, path: Path, *, id: str, **fields: Any) -> "Clip":
        """Make the clip of a path that is either a video or stored keypoints."""
        if path.suffix.lower() in KEYPOINT_SUFFIXES or path.is_dir():
            return cls(id, keypoints=path, **fields)
        return cls(id, video=path, **fields)

    @property
    def path(self) -> Path:
        """The video, or the keypoints where there is none."""
        path = self.video or self.keypoints
        assert path is not None, "a clip has a video or keypoints"
        return path


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong with some clips, named by id, or with the data set as a whole."""

    kind: str
    clips: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Dataset:
    """Labelled clips.

    Attributes:
        name: What people call it, with its subset: "WLASL100".
        clips: Those whose files exist.
        glosses: In class order. An official list stays whole when clips are missing. A reader
            that has none leaves it empty.
        missing: Clips that the annotations list but whose files are absent.
        problems: What is wrong with it.
        notes: What shaped the clips or splits. A run reports these beside its scores.
        synthetic: The clips show no real signing.
    """

    name: str
    clips: tuple[Clip, ...]
    glosses: tuple[str, ...] = ()
    missing: tuple[Clip, ...] = field(default=(), repr=False)
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    synthetic: bool = False

    @classmethod
    def listed(
        cls,
        name: str,
        clips: Iterable[Clip],
        glosses: Iterable[str] = (),
        *,
        problems: Iterable[Problem] = (),
        notes: Iterable[str] = (),
    ) -> "Dataset":
        """Make the data set of a list of clips. Those with no file are its missing ones."""
        present: list[Clip] = []
        missing: list[Clip] = []
        for clip in clips:
            (present if clip.video or clip.keypoints else missing).append(clip)
        return cls(
            name, tuple(present), tuple(glosses), tuple(missing), tuple(problems), tuple(notes)
        )

    def split(self, name: Split) -> list[Clip]:
        return [clip for clip in self.clips if clip.split == name]
