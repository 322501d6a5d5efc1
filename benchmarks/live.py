"""Times live recognition at 640x480: the Python API, then the page in Chromium, then a crowd.

python benchmarks/live.py MODEL DATA_SET
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import av
import httpx2
import numpy as np
from playwright.sync_api import sync_playwright

import slrkit
from reference import CAMERA_FPS, arguments, camera_frames, clips_of
from slrkit.inference.answers import Sign
from slrkit.inference.live import Live

# Notes when each of the server's messages reaches the page, by the clock that stamps its frames.
LISTEN = """
window.replies = [];
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    this.addEventListener("message", ({ data }) => replies.push([performance.now() / 1000, data]));
  }
};
"""


def milliseconds(times_s):
    return f"median {np.median(times_s) * 1000:.0f} ms, longest {max(times_s) * 1000:.0f} ms"


def python_api(model, frames):
    live, frame_s, sign_s = Live(model), [], []
    for number, pixels in enumerate(frames):
        started = time.perf_counter()
        events = live.push(pixels, number / CAMERA_FPS)
        ended = any(isinstance(event, Sign) for event in events)
        (sign_s if ended else frame_s).append(time.perf_counter() - started)
    print(f"push: {len(frames) / sum(frame_s + sign_s):.0f} frames/s, {milliseconds(frame_s)}")
    print(f"A push that ends a sign, with its gloss ({len(sign_s)}): {milliseconds(sign_s)}")


def too_fast(model, frames, fps=300):
    def camera():
        for pixels in frames:
            time.sleep(1 / fps)
            yield pixels
        stopped.append(time.perf_counter())

    live, stopped = Live(model), []
    list(live.follow(camera()))
    behind_ms = (time.perf_counter() - stopped[0]) * 1000
    print(f"At {fps} frames/s: {live.dropped} of {len(frames)} dropped, {behind_ms:.0f} ms behind")


@contextmanager
def serving(model):
    command = [sys.executable, "-m", "slrkit", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@contextmanager
def browser_with_camera(frames):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        with av.open(camera := str(Path(folder, "camera.y4m")), "w") as file:
            stream = file.add_stream("rawvideo", CAMERA_FPS, width=640, height=480)
            for pixels in frames:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        flags = [f"--use-fake-{what}-for-media-stream" for what in ("ui", "device")]
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*flags, f"--use-file-for-fake-video-capture={camera}"],
        )


def page(url, frames):
    """Play the frames twice, and measure the second time."""
    length_s = len(frames) / CAMERA_FPS
    with browser_with_camera(frames) as browser:
        tab = browser.new_page()
        tab.add_init_script(LISTEN)
        tab.goto(url)
        tab.get_by_role("button", name="Start camera").click()
        time.sleep(2 * length_s)
        replies = [(at_s, json.loads(text)) for at_s, text in tab.evaluate("replies")]
    replies = [(at_s, reply) for at_s, reply in replies if at_s > replies[-1][0] - length_s]
    delays = [at_s - reply["time_s"] for at_s, reply in replies if reply["event"] == "frame"]
    # The answer for a sign comes just before that for the frame which ended it.
    ends = [(n, at_s, r) for n, (at_s, r) in enumerate(replies[:-1]) if r["event"] == "end"]
    waits = [at_s - replies[n + 1][1]["time_s"] for n, at_s, _ in ends]
    print(f"Page: {len(delays) / length_s:.1f} frames/s; to landmarks {milliseconds(delays)}")
    print(f"From the frame that ends a sign to its gloss: {milliseconds(waits)}")
    print("The page showed:", *(reply["predictions"][0]["gloss"] for *_, reply in ends))


def crowd(url, clips, expected):
    def upload(clip):
        files = {"video": clip.path.read_bytes()}
        answer = httpx2.post(f"{url}api/predict", files=files, timeout=120, trust_env=False)
        return answer.json()["predictions"][0]["gloss"]

    started = time.perf_counter()
    with ThreadPoolExecutor(len(clips)) as pool:
        same = sum(a == b for a, b in zip(pool.map(upload, clips), expected, strict=True))
    print(f"{len(clips)} uploads at once: {time.perf_counter() - started:.1f} s, {same} as predict")


def main():
    parser = arguments(__doc__)
    args = parser.parse_args()
    model, clips = slrkit.load(args.model), clips_of(args.data, args.split)[:8]
    expected = [model.predict(clip.path).gloss for clip in clips]
    empty_room = [np.zeros((480, 640, 3), np.uint8)] * (CAMERA_FPS // 2)
    frames = [pixels for clip in clips for pixels in [*camera_frames(clip), *empty_room]]
    python_api(model, frames)
    too_fast(model, frames)
    with serving(args.model) as url:
        page(url, frames)
        print("predict gives:  ", *expected)
        crowd(url, clips, expected)


if __name__ == "__main__":
    main()
