"""Carreira and Zisserman's Inception-3D, trained as in Maruyama et al."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.stream("i3d", f"{__name__}.stream:I3DStream", "Inception-3D on crops or optical flow")
