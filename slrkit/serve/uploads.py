"""Uploads: their limits, and the file that lasts no longer than its request."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import UploadFile
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slrkit.clips import KEYPOINT_SUFFIXES, Clip
from slrkit.data.files import stem_and_suffix
from slrkit.errors import ClipError
from slrkit.serve.settings import MAX_CLIP_S
from slrkit.video import probe

_TOO_LARGE = 413


class UploadLimit:
    """Starlette's limit on a request's body, with a refusal that states the limit as JSON."""

    def __init__(self, app: ASGIApp, max_mb: int) -> None:
        self._app = RequestBodyLimitMiddleware(app, max_mb * 1_000_000)
        self._refusal = {"error": f"the upload is above the limit of {max_mb} MB"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = False

        async def reworded(message: Message) -> None:
            nonlocal refused
            if message.get("status") == _TOO_LARGE:
                refused = True
                await JSONResponse(self._refusal, _TOO_LARGE)(scope, receive, send)
            elif not refused:
                await send(message)

        await self._app(scope, receive, reworded)


@contextmanager
def uploaded_clip(upload: UploadFile) -> Iterator[Clip]:
    """Yield the clip. The sender's name for it is never a path; a ClipError gains that name."""
    name = upload.filename or "the file"
    _, suffix = stem_and_suffix(name)
    with TemporaryDirectory(prefix="slrkit-") as folder:
        path = Path(folder, "upload" + suffix * (suffix in KEYPOINT_SUFFIXES))
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        clip = Clip.at(path, id=name)
        try:
            if clip.video and (duration_s := probe(path).duration_s) > MAX_CLIP_S:
                raise ClipError(
                    f"it lasts {duration_s:,.0f} s, above the limit of {MAX_CLIP_S} s for one "
                    "sign; `slrkit annotate` reads long videos"
                )
            yield clip
        except ClipError as error:
            raise ClipError(f"{name}: {error}") from error
