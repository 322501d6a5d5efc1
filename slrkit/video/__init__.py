"""One decoder for every video: upright RGB frames, chosen by timestamp."""

from slrkit.video.frames import Frame, Video, VideoOptions, open_video
from slrkit.video.probing import VideoInfo, probe
from slrkit.video.writing import write_video

__all__ = ["Frame", "Video", "VideoInfo", "VideoOptions", "open_video", "probe", "write_video"]
