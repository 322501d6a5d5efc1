"""Writes annotations for ELAN, for a video player, for a spreadsheet or for a program."""

import html
import json
import mimetypes
import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from slrkit.clips import VIDEO_SUFFIXES
from slrkit.inference.annotation import Annotations
from slrkit.inference.answers import Sign
from slrkit.inference.tables import answers_csv

_SOURCE = "Model-labelled by slrkit."
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def render(annotations: Annotations, format: str, folder: Path) -> str:
    """Return the text of an "eaf", "vtt", "csv" or "json" file that is to lie in `folder`."""
    video = annotations.video.absolute()
    with suppress(ValueError):  # on another drive
        video = Path(os.path.relpath(video, folder))
    return _WRITERS[format](annotations, video.as_posix())


def _eaf(annotations: Annotations, link: str) -> str:
    from pympi import Elan

    document = Elan.Eaf(author="slrkit")
    # pympi's own date is invalid in a time zone with half an hour in its offset.
    document.adocument["DATE"] = datetime.now().astimezone().isoformat(timespec="seconds")
    video = annotations.video.absolute()
    if video.suffix.lower() in VIDEO_SUFFIXES:
        relative = None if Path(link).is_absolute() else _plain(f"./{link}")
        kind = mimetypes.guess_type(video.name)[0] or "video/*"
        document.add_linked_file(video.as_uri(), relative, kind)
    document.add_property("slrkit", _plain(f"{_SOURCE} {annotations.caveat}".strip()))
    document.remove_tier("default")
    document.add_tier("gloss", ann="slrkit")
    document.add_linguistic_type("remark", "Symbolic_Association", timealignable=False)
    for tier in ("score", "alternatives"):
        document.add_tier(tier, "remark", parent="gloss", ann="slrkit")
    for sign in _named(annotations):
        start_ms, end_ms = round(sign.start_s * 1000), round(sign.end_s * 1000)
        best, *others = sign.prediction.predictions
        document.add_annotation("gloss", start_ms, end_ms, _plain(best.gloss))
        remarks = {
            "score": f"{best.score:.2f}" + " unsure" * sign.prediction.unsure,
            "alternatives": ", ".join(f"{gloss} {score:.2f}" for gloss, score in others),
        }
        for tier, text in remarks.items():
            if text:
                document.add_ref_annotation(tier, "gloss", (start_ms + end_ms) // 2, _plain(text))
    # pympi writes this property under another name than ELAN does, and never updates it.
    document.properties = [p for p in document.properties if p[0] != "lastUsedAnnotation"]
    document.add_property("lastUsedAnnotationId", document.maxaid)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{Elan.to_string(document)}'


def _vtt(annotations: Annotations, _link: str) -> str:
    blocks = ["WEBVTT", f"NOTE {_cue_text(f'{_SOURCE} {annotations.caveat}'.strip())}"]
    for sign in _named(annotations):
        best = sign.prediction.predictions[0]
        text = f"{best.gloss} ({'unsure, ' * sign.prediction.unsure}{best.score:.0%})"
        blocks.append(f"{clock(sign.start_s)} --> {clock(sign.end_s)}\n{_cue_text(text)}")
    return "\n\n".join(blocks) + "\n"


def _csv(annotations: Annotations, link: str) -> str:
    rows = [
        ([link, f"{sign.start_s:.3f}", f"{sign.end_s:.3f}"], sign.prediction)
        for sign in annotations.signs
    ]
    return answers_csv(["video", "start", "end"], rows)


def _json(annotations: Annotations, _link: str) -> str:
    entries = [sign.to_json() for sign in annotations.signs]
    return json.dumps([{k: v for k, v in e.items() if k != "event"} for e in entries], indent=2)


def clock(time_s: float) -> str:
    """Write a time as HH:MM:SS.mmm."""
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


def _named(annotations: Annotations) -> list[Sign]:
    return [sign for sign in annotations.signs if sign.prediction.predictions]


def _plain(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _cue_text(text: str) -> str:
    """Escaping ">" also keeps an arrow from starting a cue."""
    return html.escape(_plain(text), quote=False)


_WRITERS = {"eaf": _eaf, "vtt": _vtt, "csv": _csv, "json": _json}
