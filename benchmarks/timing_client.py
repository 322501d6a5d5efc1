"""A `slrkit serve` process, and the requests that timing.py sends it."""

import json
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cv2
import httpx2
import numpy as np
from websockets.sync.client import connect


class Served:
    """Making one waits for the server's first answer. `stack` stops the server."""

    def __init__(self, stack: ExitStack, model: str, *options: str) -> None:
        command = [sys.executable, "-m", "slrkit", "serve", model, "--port", "0", *options]
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        self.url = server.stdout.readline().split()[-1]
        client = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        self._client = stack.enter_context(client)
        self.get("api/model")

    def get(self, route: str) -> None:
        self._client.get(route).raise_for_status()

    def post(self, route: str, file: str, *, status: int = 200, **form: str) -> None:
        files = {"video": (file, Path(file).read_bytes())}
        answer = self._client.post(route, files=files, data=form)
        if answer.status_code != status:
            raise RuntimeError(f"{route} answered {answer.status_code}: {answer.text}")

    def post_at_once(self, route: str, file: str, clients: int) -> None:
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(lambda _: self.post(route, file), range(clients)))

    def stream(self, frames: list[np.ndarray], fps: float) -> None:
        """Send each frame as a JPEG, and wait for its landmarks."""
        with connect(f"ws{self.url.removeprefix('http')}api/live", proxy=None) as socket:
            for number, pixels in enumerate(frames):
                jpeg = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1]
                socket.send(struct.pack(">d", number / fps) + jpeg.tobytes())
                while (reply := json.loads(socket.recv()))["event"] != "frame":
                    if reply["event"] == "error":
                        raise RuntimeError(reply["error"])
