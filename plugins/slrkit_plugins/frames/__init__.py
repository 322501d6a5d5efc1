"""A pretrained image network on each frame of a crop, under a small temporal head."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    summary = "Any timm backbone on a few frames of a crop, with a temporal head"
    register.stream("frames", f"{__name__}.stream:FramesStream", summary)
