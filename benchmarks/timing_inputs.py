"""Makes the inputs of timing.py from a data set's videos."""

import itertools
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

import av
import numpy as np

import slrkit
from reference import CAMERA_FPS, camera_frames
from scale import generate
from slrkit.video import VideoOptions, open_video, write_video

SMALL, VGA, UHD = (426, 240), (640, 480), (3840, 2160)
_HLG = {"color_primaries": "bt2020", "color_trc": "arib-std-b67", "colorspace": "bt2020nc"}


def frames_of(video: str) -> list[np.ndarray]:
    return [f.pixels for f in open_video(slrkit.Clip(video, Path(video)), VideoOptions())]


class Inputs:
    """Writes files and folders under `in/` in the current folder, unless they are there."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._makers = {
            "240p.mp4": partial(self._video, size=SMALL, seconds=2),
            "480p.mp4": partial(self._video, size=VGA, seconds=2),
            "4k.mp4": partial(self._video, size=UHD, seconds=2),
            "4k-hdr.mp4": self._phone_video,
            "10min.mp4": partial(self._video, size=SMALL, seconds=600),
            "5-glosses": partial(self._glosses, places=slice(5)),
            "5-more": partial(self._glosses, places=slice(5, 10)),
            "1000-clips": self._thousand,
            "2000-glosses": partial(generate, clips=6000, glosses=2000),
            "1000-poses": partial(generate, clips=1000, glosses=100),
            "plugin.py": lambda path: path.write_text(_PLUGIN, encoding="utf-8"),
        }

    def make_for(self, code: str) -> None:
        """Make the inputs that the code names."""
        for name, make in self._makers.items():
            if f"in/{name}" in code and not Path("in", name).exists():
                print(f"Making in/{name}", file=sys.stderr)
                shutil.rmtree(scratch := Path("in", "unfinished"), ignore_errors=True)
                scratch.mkdir(parents=True)
                make(scratch / name)
                (scratch / name).rename(Path("in", name))

    @cached_property
    def _clips(self) -> tuple[slrkit.Clip, ...]:
        return slrkit.read_dataset(self._data).clips

    def _joined(self, size: tuple[int, int], seconds: int) -> Iterator[np.ndarray]:
        frames = (f for clip in itertools.cycle(self._clips) for f in camera_frames(clip, size))
        return itertools.islice(frames, seconds * CAMERA_FPS)

    def _video(self, path: Path, *, size: tuple[int, int], seconds: int) -> None:
        write_video(path, self._joined(size, seconds), fps=CAMERA_FPS)

    def _phone_video(self, path: Path) -> None:
        """10-bit HEVC, tagged as HLG."""
        options = {"preset": "ultrafast", "x265-params": "log-level=error"} | _HLG
        with av.open(path, "w") as file:
            stream = file.add_stream("libx265", CAMERA_FPS, options, width=UHD[0], height=UHD[1])
            stream.pix_fmt = "yuv420p10le"
            for pixels in self._joined(UHD, 2):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
            file.mux(stream.encode())

    def _glosses(self, folder: Path, *, places: slice) -> None:
        """Five whole clips of each of some glosses."""
        by_gloss = defaultdict(list)
        for clip in self._clips:
            by_gloss[clip.gloss].append(clip)
        for gloss, clips in [item for item in by_gloss.items() if len(item[1]) >= 5][places]:
            for number, clip in enumerate(clips[:5]):
                frames = camera_frames(clip, SMALL)
                write_video(folder / gloss / f"{number}.mp4", frames, fps=CAMERA_FPS)

    def _thousand(self, folder: Path) -> None:
        """Four overlapping seconds from the middle of each of 250 clips."""
        for number, clip in zip(range(250), itertools.cycle(self._clips)):
            frames = list(camera_frames(clip, SMALL))
            for shift in range(4):
                first = max(0, (len(frames) - CAMERA_FPS) // 2 - 3) + 2 * shift
                path = folder / clip.gloss / f"{number}-{shift}.mp4"
                write_video(path, frames[first : first + CAMERA_FPS], fps=CAMERA_FPS)


_PLUGIN = """\
import slrkit


@slrkit.hookimpl
def slrkit_register(register):
    register.fusion("same", "slrkit_plugins.fusion.averages:Mean")
"""
