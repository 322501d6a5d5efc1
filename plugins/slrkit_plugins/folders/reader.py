"""Clips labelled by the folders that they lie in."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from slrkit import Clip, Dataset, InputError, Problem, Reader
from slrkit.data.files import entries, files_named, name_of
from slrkit.data.names import composed, split_named
from slrkit.wording import count, some
from slrkit_plugins.folders.sources import KEYPOINT_FOLDER, Parts, find_sources

Level = Literal["split", "signer", "gloss", "other"]
_SIGNER = re.compile(r"(signer|participant|subject)[\W_\d].*", re.IGNORECASE)


class GlossFolders(Reader):
    """Reads `gloss/clip`, with or without folders for splits and signers."""

    levels: tuple[Level, ...] | None = None
    """What each level of folders names, from the top: `[signer, gloss]`. Null goes by the names."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.is_dir() and bool(find_sources(path))

    def read(self, path: Path) -> Dataset:
        if not path.is_dir():
            raise InputError(f"{path}: expected a folder with one folder of clips for each gloss.")
        sources = find_sources(path)
        levels = self.levels or _levels([parts[:-1] for parts in sources], path)
        if "gloss" not in levels:
            raise InputError(f"data.options.levels must include gloss, got {list(levels)}.")
        clips, strays = [], []
        for parts in sources:
            id = composed("/".join(parts))
            named = dict(zip(levels, parts[:-1], strict=False))
            split = split_named(named.get("split", ""))
            if "gloss" not in named or ("split" in named and not split):
                strays.append(id)
                continue
            file, gloss, signer = path.joinpath(*parts), named["gloss"], named.get("signer")
            clips.append(Clip.at(file, id=id, gloss=gloss, split=split, signer=signer))
        message = (
            f"Left out, as they are not in {'/'.join(levels)} folders: "
            f"{count(len(strays), 'clip')}, {some(strays)}."
        )
        unread = _unread_table(path) if len({clip.gloss for clip in clips}) < 2 else ""
        if strays and not clips:
            advice = unread or "Put each clip in a folder named for its gloss."
            raise InputError(f"{path}: {message} {advice}")
        problems = [Problem("unlabelled", tuple(strays), message)] if strays else []
        problems += [Problem("unlabelled", (), unread)] if unread else []
        notes = _unused_folders(path, sources) if levels[0] == "gloss" else []
        if not self.levels and "other" in levels[levels.index("gloss") :]:
            deepest = max(clips, key=lambda clip: clip.id.count("/"))
            notes.append(
                f"The gloss of {deepest.id} is taken to be {composed(deepest.gloss)!r}. "
                "If not, set data.options.levels."
            )
        return Dataset.listed(name_of(path), clips, problems=problems, notes=notes)


def _unread_table(root: Path) -> str:
    """Point to a table beside the clips, which the table reader has passed over."""
    for file in files_named(root, r".*\.([ct]sv|xlsx?|ods|numbers)", depth=0):
        return (
            f"If {composed(file.name)} holds the glosses, it must be saved as CSV, with columns "
            "named video and gloss."
        )
    return ""


def _unused_folders(root: Path, sources: Sequence[Parts]) -> list[str]:
    used = {parts[0] for parts in sources}
    names = [
        composed(entry.name)
        for entry in entries(root)
        if entry.name not in used
        and os.path.isdir(entry)  # noqa: PTH112  (never raises)
        and not KEYPOINT_FOLDER.fullmatch(entry.name)
    ]
    return [f"These folders hold no clip, so they are no gloss: {some(names)}."] if names else []


def _levels(folders: Sequence[tuple[str, ...]], root: Path) -> tuple[Level, ...]:
    """Tell from the folders' names what each level stands for."""
    levels: list[Level] = []
    for depth in range(max(map(len, folders), default=0)):
        here = {parts for parts in folders if len(parts) > depth}
        names = {parts[depth] for parts in here}
        # TRAIN and TEST are signs too, so above the glosses a split must hold folders.
        inner = {parts[depth] for parts in here if "gloss" in levels or len(parts) > depth + 1}
        splits = {name for name in inner if split_named(name)}
        only_splits = len(names) > 1 and all(map(split_named, names))
        if "split" not in levels and (only_splits or 2 * len(splits) >= len(names)):
            levels.append("split")
        elif "signer" not in levels and all(map(_SIGNER.fullmatch, names)):
            levels.append("signer")
        elif "gloss" not in levels:
            wrapper = len(names) == 1 and all(len(parts) > depth + 1 for parts in here)
            levels.append("other" if wrapper else "gloss")
        elif levels[-1] == "gloss" and _is_grid(folders, depth):
            example = "/".join(min(here)[depth - 1 : depth + 1])
            above = "".join(f"{level}," for level in levels[:-1])
            raise InputError(
                f"{root}: in folders such as {example}, either name could be the gloss. Say which: "
                f"--set 'data.options.levels=[{above}signer,gloss]', or [{above}gloss,signer]."
            )
        else:
            levels.append("other")
    return tuple(levels) if "gloss" in levels else (*levels, "gloss")


def _is_grid(folders: Sequence[tuple[str, ...]], depth: int) -> bool:
    """Say whether most clips lie this deep, in folders whose names recur under other parents."""
    deep = [parts[depth - 1 : depth + 1] for parts in folders if len(parts) > depth]
    return 2 * len(deep) > len(folders) and len({name for _, name in deep}) < len(set(deep))
