"""WLASL's annotations, matched with whichever of its videos were downloaded."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from slrkit import Clip, Dataset, InputError, Reader
from slrkit.clips import Split
from slrkit.data import official
from slrkit.data.files import entries, files_named, videos_by_stem
from slrkit.data.tables import read_rows

_MAIN = r"WLASL_v[\d.]+\.json"
_NSLT = r"nslt_(\d+)\.json"
_POSES = "pose_per_individual_videos"
_ANNOTATION_FPS = 25


class _Instance(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    video_id: str
    split: Split
    signer_id: str | None = None
    frame_start: int = 1
    frame_end: int = -1
    bbox: tuple[float, float, float, float] | None = None
    url: str = ""


class _Entry(BaseModel):
    gloss: str
    instances: list[_Instance]


class _NsltEntry(BaseModel):
    subset: Split
    action: tuple[int, int, int]


class Wlasl(Reader):
    """Reads `WLASL_v0.3.json`, or `nslt_*.json` with the class list where that is absent."""

    subset: int | None = Field(None, ge=1)
    """The number of glosses: 100, 300, 1000 or 2000. Null takes the least that holds the videos."""
    trim: bool = False
    """Cut files named by video id to their frame range. The official scripts have done so."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return bool(files_named(path, f"{_MAIN}|{_NSLT}"))

    def read(self, path: Path) -> Dataset:
        root = path if path.is_dir() else path.parent
        named_subset = re.fullmatch(_NSLT, path.name, re.IGNORECASE)
        if path.is_file() and not named_subset:
            annotations = official.read_json(path, list[_Entry])
        elif main := files_named(root, _MAIN):
            annotations = official.read_json(main[0], list[_Entry])
        else:
            annotations = _from_nslt(path, root)
        glosses = [entry.gloss for entry in annotations]
        dataset = Dataset.listed("WLASL", self._clips(annotations, root), glosses)
        size = self.subset or (int(named_subset[1]) if named_subset else None)
        return official.subset(dataset, size, (100, 300, 1000, 2000))

    def _clips(self, annotations: list[_Entry], root: Path) -> Iterator[Clip]:
        videos = official.with_youtube_ids(videos_by_stem(root, skip={_POSES}))
        pose_folders = [*root.glob(_POSES), *root.glob(f"*/{_POSES}")]
        poses = {entry.name: Path(entry) for folder in pose_folders for entry in entries(folder)}
        for entry in annotations:
            for instance in entry.instances:
                id = instance.video_id.zfill(5)
                own = videos.get(id)
                video = own or videos.get(official.youtube_id(instance.url) or "")
                cut = video and (self.trim or not own)
                start_s = max(instance.frame_start - 1, 0) / _ANNOTATION_FPS if cut else 0.0
                ends = cut and instance.frame_end > 0
                end_s = instance.frame_end / _ANNOTATION_FPS if ends else None
                yield Clip(
                    id,
                    video=video,
                    # The authors' keypoints are of the trimmed clip: a span would cut them again.
                    keypoints=None if start_s else poses.get(id),
                    gloss=entry.gloss,
                    split=instance.split,
                    signer=instance.signer_id,
                    start_s=start_s,
                    end_s=end_s,
                    box=instance.bbox,
                )


def _from_nslt(path: Path, root: Path) -> list[_Entry]:
    """Rebuild the annotations from the largest list. Its frame ranges are unreliable and unused."""
    lists, classes = files_named(path, _NSLT), files_named(root, r"wlasl_class_list\.txt")
    if not lists or not classes:
        raise InputError(
            f"{root}: expected WLASL_v0.3.json, or nslt_*.json with wlasl_class_list.txt."
        )
    largest = max(lists, key=lambda file: int(file.stem.partition("_")[2]))
    rows = read_rows(classes[0], 2).rows
    by_class = {int(row.number(0)): _Entry(gloss=row.text(1), instances=[]) for row in rows}
    for id, entry in official.read_json(largest, dict[str, _NsltEntry]).items():
        if entry.action[0] not in by_class:
            raise InputError(f"{largest}: {id} has class {entry.action[0]}, not in {classes[0]}.")
        by_class[entry.action[0]].instances.append(_Instance(video_id=id, split=entry.subset))
    return [entry for _, entry in sorted(by_class.items())][: int(largest.stem.partition("_")[2])]
