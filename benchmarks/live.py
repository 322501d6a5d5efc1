"""Times live recognition at 640x480: the Python API, then the page in Chromium, then a crowd.

python benchmarks/live.py MODEL DATA_SET
python benchmarks/live.py MODEL DATA_SET --agreement    (with `predict`, on every clip)
"""

import itertools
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

EMPTY_ROOM = [np.zeros((480, 640, 3), np.uint8)] * (CAMERA_FPS // 2)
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


def page(url, frames, expected):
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
    # The camera loops, so the measured signs may start with any clip.
    shown = [reply.get("predictions", [{"gloss": None}])[0] for *_, reply in ends]
    turns = [shown[n:] + shown[:n] for n in range(len(shown))]
    shown = max(
        turns, key=lambda turn: sum(a["gloss"] == b for a, b in zip(turn, expected, strict=False))
    )
    print("The page showed:", *(f"{one['gloss']} {one.get('score', 0):.2f}," for one in shown))
    print("predict gives:  ", *expected)


def crowd(url, clips, expected):
    def upload(clip):
        files = {"video": clip.path.read_bytes()}
        answer = httpx2.post(f"{url}api/predict", files=files, timeout=120, trust_env=False)
        return answer.json()["predictions"][0]["gloss"]

    started = time.perf_counter()
    with ThreadPoolExecutor(len(clips)) as pool:
        same = sum(a == b for a, b in zip(pool.map(upload, clips), expected, strict=True))
    print(f"{len(clips)} uploads at once: {time.perf_counter() - started:.1f} s, {same} as predict")


def agreement(model, clips):
    """Show each clip to a camera, and set its longest sign beside the answer for the file."""
    live, numbers, same = Live(model), itertools.count(), 0
    for clip in clips:
        frames = [*camera_frames(clip), *EMPTY_ROOM]
        events = [e for pixels in frames for e in live.push(pixels, next(numbers) / CAMERA_FPS)]
        signs = [event for event in events if isinstance(event, Sign)]
        longest = max(signs, key=lambda sign: sign.end_s - sign.start_s, default=None)
        seen, expected = longest and longest.prediction, model.predict(clip.path, top=1)
        if seen and seen.gloss == expected.gloss:
            same += 1
        else:
            print(clip.id, "file:", *expected.predictions, "camera:", seen and seen.predictions[:1])
    print(f"{same} of {len(clips)} glosses are those of predict")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--agreement", action="store_true")
    args = parser.parse_args()
    model, clips = slrkit.load(args.model), clips_of(args.data, args.split)
    if args.agreement:
        agreement(model, clips)
        return
    clips = clips[:8]
    expected = [model.predict(clip.path).gloss for clip in clips]
    frames = [pixels for clip in clips for pixels in [*camera_frames(clip), *EMPTY_ROOM]]
    python_api(model, frames)
    too_fast(model, frames)
    with serving(args.model) as url:
        page(url, frames, expected)
        crowd(url, clips, expected)


if __name__ == "__main__":
    main()
