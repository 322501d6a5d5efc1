"""Cameras over WebSockets, each with a tracker and a thread of its own."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import anyio
import numpy as np
from anyio import from_thread, to_thread
from fastapi import WebSocket, WebSocketDisconnect
from PIL import Image

from slrkit.errors import InputError
from slrkit.inference.latest import Latest
from slrkit.inference.live import Live
from slrkit.model import Model
from slrkit.serve.settings import MAX_FRAME_PIXELS, ServerSettings
from slrkit.serve.skeleton import Skeleton
from slrkit.wording import count

Reply = dict[str, Any]

_TIME = struct.Struct(">d")
_NORMAL, _UNSUPPORTED, _TRY_LATER = 1000, 1003, 1013


class Streams:
    """The open cameras of one server."""

    def __init__(self, model: Model, settings: ServerSettings) -> None:
        self._model, self._settings = model, settings
        self._open = 0

    async def serve(self, socket: WebSocket, *, top: int, mirrored: bool) -> None:
        """Answer one camera until it ends, falls silent or goes away."""
        await socket.accept()
        if cause := self._model.inputs.why_not_live():
            await _close(socket, _UNSUPPORTED, cause)
        elif self._open >= self._settings.max_streams:
            busy = f"the server is at its limit of {count(self._open, 'camera')}; try again soon"
            await _close(socket, _TRY_LATER, busy)
        else:
            self._open += 1
            try:
                code, cause = await self._follow(socket, top=top, mirrored=mirrored)
            finally:
                self._open -= 1
            await _close(socket, code, cause)

    async def _follow(
        self, socket: WebSocket, *, top: int, mirrored: bool
    ) -> tuple[int, str | None]:
        frames: Latest[bytes] = Latest()

        def answer() -> None:
            live = Live(self._model, top=top, mirrored=mirrored, pauses=self._settings.pauses)
            for reply in _replies(live, frames):
                if not from_thread.run(_send, socket, reply):
                    return

        async def answer_on_a_thread() -> None:
            await to_thread.run_sync(answer, limiter=anyio.CapacityLimiter(1))

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(answer_on_a_thread)
            try:
                closing = await self._receive(socket, frames)
            finally:
                frames.close()
        return closing

    async def _receive(self, socket: WebSocket, frames: Latest[bytes]) -> tuple[int, str | None]:
        """Pass frames on as fast as they come, and return the code and cause of closing."""
        while True:
            try:
                with anyio.fail_after(self._settings.idle_s):
                    message = await socket.receive()
            except TimeoutError:
                return _NORMAL, f"no frame came for {self._settings.idle_s:g} s"
            if message["type"] == "websocket.disconnect" or message.get("text") == "end":
                return _NORMAL, None
            if message.get("bytes") is None:
                return _UNSUPPORTED, 'a message must be a binary frame, or the text "end"'
            frames.put(message["bytes"])


def _replies(live: Live, frames: Latest[bytes]) -> Iterator[Reply]:
    skeleton = Skeleton(live.layout)
    yield {"event": "ready"} | skeleton.describe()
    for message, skipped in frames:
        live.dropped += skipped
        try:
            pixels, time_s = _decode(message)
            events = live.push(pixels, time_s)
        except InputError as error:
            yield {"event": "error", "error": str(error)}
            continue
        yield from (event.to_json() for event in events)
        assert live.keypoints is not None
        yield {
            "event": "frame",
            "time_s": time_s,
            "signer": bool(live.keypoints.found.any()),
            "signing": live.signing,
            "dropped": live.dropped,
            "points": skeleton.points(live.keypoints),
        }
    yield from (event.to_json() for event in live.finish())


def _decode(message: bytes) -> tuple[np.ndarray, float]:
    try:
        (time_s,) = _TIME.unpack_from(message)
        with Image.open(io.BytesIO(message[_TIME.size :]), formats=["JPEG", "PNG"]) as image:
            if image.width * image.height > MAX_FRAME_PIXELS:
                raise InputError(
                    f"a frame of {image.width}x{image.height} is above the limit of "
                    f"{MAX_FRAME_PIXELS:,} pixels"
                )
            return np.asarray(image.convert("RGB")), time_s
    except (struct.error, OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            "a frame must be its time in seconds, as a big-endian float64, then a whole JPEG or PNG"
        ) from error


async def _send(socket: WebSocket, reply: Reply) -> bool:
    """Return whether the client is still there."""
    try:
        await socket.send_json(reply)
    except (WebSocketDisconnect, RuntimeError):  # the second, once the connection has closed
        return False
    return True


async def _close(socket: WebSocket, code: int, cause: str | None) -> None:
    if cause:
        await _send(socket, {"event": "error", "error": cause})
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.close(code)
