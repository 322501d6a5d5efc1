"""Reads WLASL (Li et al., 2020)."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "wlasl",
        f"{__name__}.reader:Wlasl",
        "WLASL100 to WLASL2000, with missing videos counted",
    )
