"""MS-ASL's annotations, matched with whole YouTube downloads or clips cut from them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from slrkit import Clip, ClipError, Dataset, InputError, Reader
from slrkit.clips import SPLITS, Split
from slrkit.data import official
from slrkit.data.files import files_named, stem_and_suffix, videos_by_stem
from slrkit.video import probe

_LIST = r"MSASL_{split}\.json|MS_ASL_SI_ASL\d+_{split}\.json"
_ANY_LIST = _LIST.format(split="(train|val|test)")


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    label: int = Field(ge=0, lt=1000)
    text: str
    url: str
    start: int = Field(ge=0)
    end: int
    start_time: float | None = Field(None, ge=0)
    end_time: float | None = None
    signer_id: int = -1
    box: tuple[float, float, float, float] | None = None


class Msasl(Reader):
    """Reads `MSASL_{train,val,test}.json`, or the `MS_ASL_SI_*` list of a split that has none."""

    subset: int | None = Field(None, ge=1)
    """The number of glosses: 100, 200, 500 or 1000. Null takes the least that holds the videos."""
    pattern: str = "{youtube_id}_{start}_{end}"
    """The file name of a clip that is already cut. It may also hold {text}, {label}, {split} and
    {index}, the entry's place in its list from 0."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return bool(files_named(path, _ANY_LIST))

    def read(self, path: Path) -> Dataset:
        root = path if path.is_dir() else path.parent
        lists: dict[Split, list[_Entry]] = {}
        for split in SPLITS:
            if files := files_named(root, _LIST.format(split=split)):
                lists[split] = official.read_json(max(files, key=_completeness), list[_Entry])
        if not lists:
            raise InputError(
                f"{root}: expected MSASL_train.json and the lists of the other splits."
            )
        if classes := files_named(root, r"MSASL_classes\.json"):
            glosses = dict(enumerate(official.read_json(classes[0], list[str])))
        else:
            glosses = {entry.label: entry.text for entries in lists.values() for entry in entries}
        videos = official.with_youtube_ids(videos_by_stem(root))
        clips = [
            self._clip(entry, glosses.get(entry.label, entry.text), split, index, videos)
            for split, entries in lists.items()
            for index, entry in enumerate(entries)
        ]
        ordered = [
            glosses.get(label, f"class {label}") for label in range(max(glosses, default=-1) + 1)
        ]
        dataset = Dataset.listed("MS-ASL", clips, ordered)
        return official.subset(dataset, self.subset, (100, 200, 500, 1000))

    def _clip(
        self, entry: _Entry, gloss: str, split: Split, index: int, videos: Mapping[str, Path]
    ) -> Clip:
        source = official.youtube_id(entry.url) or f"{split}{index}"
        fields = vars(entry) | {"youtube_id": source, "split": split, "index": index}
        name = re.sub(r"\{(\w+)\}", lambda key: str(fields.get(key[1], key[0])), self.pattern)
        cut = videos.get(name) or videos.get(stem_and_suffix(name)[0])
        whole = None if cut else videos.get(source)
        start_s, end_s = _span(entry, whole) if whole else (0.0, None)
        top, left, bottom, right = (min(max(edge, 0.0), 1.0) for edge in entry.box or (0, 0, 0, 0))
        return Clip(
            f"{source}_{entry.start}_{entry.end}",
            video=cut or whole,
            gloss=gloss,
            split=split,
            signer=str(entry.signer_id) if entry.signer_id >= 0 else None,
            start_s=start_s,
            end_s=end_s,
            box=(left, top, right, bottom) if entry.box else None,
        )


def _completeness(file: Path) -> float:
    variant = re.search(r"ASL(\d+)_", file.name, re.IGNORECASE)
    return int(variant[1]) if variant else float("inf")


def _span(entry: _Entry, video: Path) -> tuple[float, float | None]:
    if entry.start_time is not None and entry.end_time is not None:
        return entry.start_time, entry.end_time
    # The variant lists give frame numbers alone, which only the video's rate can turn into times.
    with suppress(ClipError):  # The core's checks name an unreadable file.
        fps = probe(video).fps
        return entry.start / fps, entry.end / fps
    return 0.0, None
