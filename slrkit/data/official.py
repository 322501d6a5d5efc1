"""What the readers of published data sets share: JSON lists, downloads and subsets."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from slrkit.clips import Dataset
from slrkit.data.files import read_bytes
from slrkit.errors import InputError

T = TypeVar("T")
_YOUTUBE = re.compile(r"youtu(?:\.be/|be\.com/(?:embed/|shorts/|v/|\S*?[?&]v=))([\w-]{11})")


def read_json(path: Path, shape: type[T]) -> T:
    """Read a JSON file that must have the given type, or raise InputError naming the entry."""
    try:
        return TypeAdapter(shape).validate_python(json.loads(read_bytes(path)))
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"[{part!r}]" for part in fault["loc"]) or "the top level"
        raise InputError(
            f"{path}: {where}: {fault['msg']}. Restore the file as it was published."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON ({error}). Download it again.") from error


def youtube_id(url: str) -> str | None:
    """Return the video id in a YouTube address."""
    return match[1] if (match := _YOUTUBE.search(url)) else None


def with_youtube_ids(videos: Mapping[str, Path]) -> dict[str, Path]:
    """Extend an index by stem with the ids in downloaders' names, "Title [id]"."""
    named = ((re.search(r"\[([\w-]{11})\]$", stem), path) for stem, path in videos.items())
    return {match[1]: path for match, path in named if match} | dict(videos)


def first_glosses(dataset: Dataset, number: int) -> Dataset:
    """Keep the clips of the first glosses."""
    kept = set(dataset.glosses[:number])
    return replace(
        dataset,
        glosses=dataset.glosses[:number],
        clips=tuple(clip for clip in dataset.clips if clip.gloss in kept),
        missing=tuple(clip for clip in dataset.missing if clip.gloss in kept),
    )


def subset(dataset: Dataset, size: int | None, sizes: Sequence[int]) -> Dataset:
    """Cut a data set to its first `size` glosses and name it for that, as in "WLASL100".

    With no size, take the smallest of the published `sizes` that holds every clip present.
    """
    total = len(dataset.glosses)
    if size is None:
        present = {clip.gloss for clip in dataset.clips}
        used = [place for place, gloss in enumerate(dataset.glosses, 1) if gloss in present]
        size = min([n for n in sizes if n >= max(used, default=total)] + [total])
    elif size > total:
        raise InputError(
            f"{dataset.name}{size} was asked for, but the annotations list only {total} glosses. "
            "Lower data.options.subset, or use the full annotations."
        )
    return replace(first_glosses(dataset, size), name=f"{dataset.name}{size}")
