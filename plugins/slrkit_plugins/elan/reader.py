"""Each annotation on an ELAN tier is a clip of the linked video."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import Field

from slrkit import Clip, Dataset, InputError, Problem, Reader
from slrkit.clips import VIDEO_SUFFIXES
from slrkit.data.files import Finder, name_of, stem_and_suffix, walk
from slrkit.data.names import composed, span_id, split_named, tidy
from slrkit.errors import did_you_mean
from slrkit.wording import count, some
from slrkit_plugins.elan.document import Document, read_document

_MAX_CAMERAS = 6


class Elan(Reader):
    """Reads an `.eaf` file, or all those below a folder."""

    tier: str | tuple[str, ...] | None = None
    """The tier of glosses, or several. Null takes the only tier, or the only one named "gloss"."""
    camera: int = Field(1, ge=1)
    """Which of a file's linked videos shows the signer, from 1."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        if not path.is_dir():
            return path.suffix.lower() == ".eaf"
        suffixes = [stem_and_suffix(name)[1] for _, names in walk(path) for name in names]
        # One stray file among many clips does not make a corpus.
        videos = sum(suffix in VIDEO_SUFFIXES for suffix in suffixes)
        return ".eaf" in suffixes and videos <= _MAX_CAMERAS * suffixes.count(".eaf")

    def read(self, path: Path) -> Dataset:
        root = path if path.is_dir() else path.parent
        documents, problems = _documents(path)
        tiers = self._tiers(path, sorted({n for d in documents.values() for n in d.tiers}))
        clips: list[Clip] = []
        finder_of = cache(Finder)
        for file, document in documents.items():
            for found in self._annotations(file, root, document, tiers, finder_of(file.parent)):
                problems.append(found) if isinstance(found, Problem) else clips.append(found)
        notes = [f"The glosses come from the ELAN tier {some([repr(tier) for tier in tiers])}."]
        if any(len(document.videos) > 1 for document in documents.values()):
            notes.append(
                f"Of the linked videos, number {self.camera} is used (data.options.camera)."
            )
        return Dataset.listed(name_of(path), clips, problems=problems, notes=notes)

    def _tiers(self, path: Path, names: list[str]) -> list[str]:
        if not names:
            raise InputError(f"{path}: found no ELAN annotation with a value.")
        choices = f"Tiers with values: {some([repr(name) for name in names], 30)}."
        if not self.tier:
            likely = [name for name in names if "gloss" in name.lower()] or names
            if len(likely) > 1:
                raise InputError(
                    f"{path}: which tier holds the glosses? {choices} "
                    "Name it: --set data.options.tier=NAME."
                )
            return likely
        tiers = []
        for name in map(tidy, [self.tier] if isinstance(self.tier, str) else self.tier):
            matches = [name] if name in names else [n for n in names if n.lower() == name.lower()]
            if not matches:
                raise InputError(f"{path}: no tier {name!r}.{did_you_mean(name, names)} {choices}")
            tiers += matches
        return list(dict.fromkeys(tiers))

    def _annotations(
        self, file: Path, root: Path, document: Document, tiers: list[str], finder: Finder
    ) -> Iterator[Clip | Problem]:
        parts = file.relative_to(root).parts
        name = composed("/".join(parts))
        if not (chosen := [document.tiers[tier] for tier in tiers if tier in document.tiers]):
            yield Problem("unlabelled", (), f"{name} has no values on {some(tiers)}.")
            return
        signers = sorted({tier.participant for tier in chosen if tier.participant}, key=str.lower)
        if len({signer.lower() for signer in signers}) > 1:
            message = (
                f"{name}: the clips of {some(signers)} all come from one video, in which one "
                "person is followed. Keep to one signer's tiers, and to their camera."
            )
            yield Problem("second_person", (), message)
        media = document.videos[self.camera - 1 : self.camera]
        if self.camera > 1 and not media:
            linked = count(len(document.videos), "video")
            raise InputError(
                f"{file}: data.options.camera is {self.camera}, but it links {linked}."
            )
        places = media[0].paths if media else [file.stem]
        found = filter(None, map(finder.find, places))
        video = next((path for path in found if path.is_file()), None)
        if not video:
            message = f"{name}: its video {places[0]!r} is not there. Put it beside the file."
            yield Problem("missing_video", (), message)
        origin_ms = media[0].origin_ms if media else 0
        split = next(filter(None, map(split_named, parts[:-1])), None)
        for tier in chosen:
            for annotation in tier.annotations:
                if not annotation.span_ms:
                    id = f"{name}#{annotation.id}"
                    message = (
                        f"{id} ({annotation.value!r}) is left out: it has no times of its own."
                    )
                    yield Problem("span", (id,), message)
                    continue
                start_s, end_s = (max(0, ms + origin_ms) / 1000 for ms in annotation.span_ms)
                yield Clip(
                    span_id(name, start_s, end_s),
                    video,
                    gloss=annotation.value,
                    split=split,
                    signer=tier.participant,
                    start_s=start_s,
                    end_s=end_s,
                )


def _documents(path: Path) -> tuple[dict[Path, Document], list[Problem]]:
    """Read a file, or all below a folder. There, a damaged one costs only its own clips."""
    if not path.is_dir():
        return {path: read_document(path)}, []
    documents, problems = {}, []
    for file in (folder / name for folder, names in walk(path) for name in names):
        if file.suffix.lower() == ".eaf":
            try:
                documents[file] = read_document(file)
            except InputError as error:
                name = composed(file.relative_to(path).as_posix())
                cause = str(error).removeprefix(f"{file}: ")
                problems.append(Problem("unreadable", (), f"{name} is left out: {cause}"))
    if problems and not documents:
        raise InputError(f"{path}: {problems[0].message}")
    return documents, problems
