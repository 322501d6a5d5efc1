"""LSA64, whose file names are its labels: `<sign>_<signer>_<repetition>.mp4`."""

from collections import Counter
from itertools import product
from pathlib import Path

from slrkit import Clip, Dataset, InputError, Reader
from slrkit.clips import Split
from slrkit.data.files import files_named
from slrkit.data.tables import read_rows

_SIGNS, _SIGNERS, _REPETITIONS = range(1, 65), range(1, 11), range(1, 6)
_NAMES = {
    f"{sign:03}_{signer:03}_{repetition:03}": (sign, signer)
    for sign, signer, repetition in product(_SIGNS, _SIGNERS, _REPETITIONS)
}
_VIDEO = r"\d{3}_\d{3}_\d{3}\.(mp4|avi|mov|mkv|webm)"
_HELD_OUT: dict[int, Split] = {9: "val", 10: "test"}


class Lsa64(Reader):
    """Reads one release, raw or cut, and names glosses from `lsa64_signs.md` if it is there."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        videos = files_named(path, _VIDEO) if path.is_dir() else []
        # Clips that were sorted into folders take their glosses from those.
        signs = {video.name[:3] for video in videos}
        sorted_by_sign = len({video.parent for video in videos}) >= max(len(signs), 2)
        return bool(videos) and not sorted_by_sign and all(v.stem in _NAMES for v in videos)

    def read(self, path: Path) -> Dataset:
        videos: dict[str, Path] = {}
        for video in files_named(path, _VIDEO):
            if (first := videos.setdefault(video.stem, video)).parent != video.parent:
                raise InputError(
                    f"{path}: {video.name} is in both {first.parent} and {video.parent}. "
                    "Give the folder of one release, raw or cut."
                )
        glosses = _glosses(path)
        clips = [
            Clip(
                id,
                videos.get(id),
                gloss=glosses[sign],
                split=_HELD_OUT.get(signer, "train"),
                signer=str(signer),
            )
            for id, (sign, signer) in _NAMES.items()
        ]
        note = "LSA64 has no official split. By default, signers 1-8 train, 9 validates, 10 tests."
        return Dataset.listed("LSA64", clips, glosses.values(), notes=[note])


def _glosses(path: Path) -> dict[int, str]:
    files = files_named(path, r"lsa64_signs\.md")
    rows = read_rows(files[0], 2).rows if files else []
    names = {int(row[0]): row[1] for row in rows if row[0].isdecimal()}
    uses = Counter(names.values())
    # One version of the authors' table calls two signs "Red".
    return {
        sign: name if uses[name := names.get(sign, "")] == 1 else f"{name} {sign:02}".strip()
        for sign in _SIGNS
    }
