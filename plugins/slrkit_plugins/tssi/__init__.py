"""Laines et al.'s tree structure skeleton images, classified by DenseNet-121."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.stream("tssi", f"{__name__}.stream:TSSIStream", "DenseNet-121 on a skeleton image")
