"""A data set folder that grows by one labelled clip at a time."""

import csv
import io
import re
import unicodedata
import uuid
from collections import Counter
from pathlib import Path

from filelock import FileLock

from slrkit.clips import Clip
from slrkit.data.files import entries
from slrkit.data.names import tidy
from slrkit.errors import ClipError, InputError
from slrkit.storage import write_file
from slrkit.tables import as_text
from slrkit.video import VideoOptions, open_video, probe, write_video

MAX_LABEL_LENGTH = 80
_COLUMNS = ["video", "gloss", "signer"]
_MAX_FPS = 60


class Recordings:
    """`labels.csv` and `videos/`, which `slrkit run --data` reads as they are.

    Labels go in the table alone. A file's name is made here, so no label can steer a path.
    """

    def __init__(self, folder: Path) -> None:
        """Raise InputError unless the folder is new, empty or holds earlier recordings."""
        self._folder, self._table = folder, folder / "labels.csv"
        folder.mkdir(parents=True, exist_ok=True)
        if not entries(folder):
            write_file(self._table, _line(_COLUMNS))
        self._listing()

    def counts(self) -> dict[str, int]:
        """Count the clips of each gloss."""
        rows = csv.DictReader(io.StringIO(self._listing().decode("utf-8-sig"), newline=""))
        return Counter(row["gloss"] for row in rows if row["gloss"])

    def add(self, clip: Clip, gloss: str, signer: str) -> str:
        """Store a clip's pictures, without its sound or tags, and return the file's relative path.

        The labels must have passed `checked_label`.
        """
        if clip.video is None:
            raise ClipError("only a video can be recorded")
        stem = re.sub(r"[\W_]+", "-", gloss)[:32].strip("-") or "clip"
        name = f"videos/{stem}-{uuid.uuid4().hex[:12]}.mp4"
        fps = min(max(1, round(probe(clip.video).fps)), _MAX_FPS)
        pictures = (frame.pixels for frame in open_video(clip, VideoOptions(fps=fps)))
        write_video(self._folder / name, pictures, fps=fps)
        try:
            with FileLock(self._folder / ".labels.lock"):
                listing = self._listing().rstrip(b"\r\n") + b"\r\n"
                write_file(self._table, listing + _line([name, gloss, signer]))
        except BaseException:
            (self._folder / name).unlink()
            raise
        return name

    def _listing(self) -> bytes:
        """Read the table, if it is still one that a row can be added to."""
        try:
            content = self._table.read_bytes()
            if content.decode("utf-8-sig").splitlines()[:1] == [",".join(_COLUMNS)]:
                return content
        except (FileNotFoundError, UnicodeDecodeError):
            pass
        raise InputError(
            f"{self._folder} can't be recorded into: it must be empty, or hold a UTF-8 labels.csv "
            f"that starts with the line {','.join(_COLUMNS)}. Choose another folder."
        )


def checked_label(text: str, what: str, *, required: bool) -> str:
    """Return a gloss or a signer's name as a data set spells it, or raise InputError."""
    label = tidy(text)
    if required and not label:
        raise InputError(f"the {what} is empty")
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"the {what} has over {MAX_LABEL_LENGTH} characters")
    if any(unicodedata.category(letter) == "Cc" for letter in label):
        raise InputError(f"the {what} holds a control character")
    if as_text(label) != label:
        raise InputError(
            f"the {what} can't start with {label[0]}, which a spreadsheet takes for a formula"
        )
    return label


def _line(cells: list[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode()
