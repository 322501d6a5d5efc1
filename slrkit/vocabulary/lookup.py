"""Finds the videos of a dictionary that are nearest to a clip."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from slrkit.clips import Clip
from slrkit.data.paths import PathLike, clips_at
from slrkit.errors import InputError
from slrkit.evaluation.metrics import ranking
from slrkit.model import Model, check_top
from slrkit.progress import warn_of
from slrkit.vocabulary.embedding import classifier_layers, embed


class Entry(NamedTuple):
    """A dictionary video, relative to its folder, and its cosine similarity from -1 to 1."""

    entry: str
    similarity: float


@dataclass(frozen=True)
class Matches:
    """The nearest entries for one video, best first, or the `error` that says why none."""

    video: str
    entries: tuple[Entry, ...] = ()
    error: str | None = None
    caveat: str = ""

    def to_json(self) -> dict[str, Any]:
        entries = [entry._asdict() for entry in self.entries]
        answer = {"error": self.error} if self.error else {"entries": entries}
        return {"video": self.video} | answer | ({"caveat": self.caveat} if self.caveat else {})


def look_up(
    model: Model,
    videos: Iterable[PathLike],
    *,
    dictionary: PathLike,
    top: int = 5,
    mirrored: bool = False,
    workers: int | None = None,
) -> list[Matches]:
    """Answer for each video, in order. The model need not know the dictionary's signs.

    Args:
        dictionary: A folder of videos or keypoint files, at any depth. Their features are cached.
    """
    check_top(top)
    if not (layers := classifier_layers(model)):
        raise InputError("none of this model's streams gives an embedding. Use a `lite` model.")
    folder = Path(dictionary).expanduser()
    entries = embed(model, layers, _entries(folder), workers)
    warn_of([f"{entry} is left out: {cause}." for entry, cause in entries.failures.items()])
    if not entries.clips:
        raise InputError(f"{folder}: none of its videos can be used.")
    clips = clips_at(videos, mirrored=mirrored)
    asked = embed(model, layers, clips, workers)
    nearest = {}
    if asked.clips:
        for clip, row in zip(asked.clips, asked.joined() @ entries.joined().T, strict=True):
            best = ranking(row)[:top]
            nearest[clip.id] = tuple(Entry(entries.clips[k].id, float(row[k])) for k in best)
    return [
        Matches(c.id, nearest.get(c.id, ()), asked.failures.get(c.id), model.caveat) for c in clips
    ]


def _entries(folder: Path) -> list[Clip]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    return [replace(c, id=c.path.relative_to(folder).as_posix()) for c in clips_at([folder])]
