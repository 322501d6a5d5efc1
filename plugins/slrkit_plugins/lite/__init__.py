"""A small keypoint network that learns signs from a few clips each, on a laptop."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    summary = "Small networks on hand shape and movement, for a few clips a gloss"
    register.stream("lite", f"{__name__}.stream:LiteStream", summary)
