"""One spelling for names that people and file systems write in several ways."""

import re
import unicodedata

from slrkit.clips import Split

_SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
# Zero-width joiners are left alone: they are part of Persian and Indic spelling.
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


def composed(name: str) -> str:
    """Return a name in composed Unicode (NFC), restoring what a non-UTF-8 locale escaped."""
    if name.isascii():
        return name
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return unicodedata.normalize("NFC", text)


def tidy(label: str) -> str:
    """Return a label composed, without invisible characters or stray white space."""
    return " ".join((label if label.isascii() else composed(label).translate(_INVISIBLE)).split())


def split_named(name: str) -> Split | None:
    """Return the split that a name such as "Validation" stands for, if any."""
    return _SPLIT_NAMES.get(name.strip().lower())


def split_in(name: str) -> Split | None:
    """Return the split that a name such as "train_labels" mentions, if any."""
    return next(filter(None, map(split_named, re.split(r"[\W_]+", name))), None)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that ignores case and puts 2 before 10."""
    parts = re.split(r"([0-9]{1,18})", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def span_id(name: str, start_s: float, end_s: float | None) -> str:
    """Name a span of a file: "talk.mp4@1.5-2.25". A whole file keeps its name."""
    if not start_s and end_s is None:
        return name
    times = ("" if s is None else f"{s:.3f}".rstrip("0").rstrip(".") for s in (start_s, end_s))
    return f"{name}@{'-'.join(times)}"
