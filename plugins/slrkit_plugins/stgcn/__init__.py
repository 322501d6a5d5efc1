"""Yan et al.'s spatial-temporal graph network on 27 landmarks, as in Maruyama et al."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.stream("stgcn", f"{__name__}.stream:STGCNStream", "ST-GCN on 27 body and hand points")
