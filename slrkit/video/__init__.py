"""One decoder for every video: upright RGB frames, chosen by timestamp."""

from slrkit.video.frames import Frame, Video, VideoOptions, open_video

__all__ = ["Frame", "Video", "VideoOptions", "open_video"]
