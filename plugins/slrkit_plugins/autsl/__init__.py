"""Reads AUTSL (Sincan and Keles, 2020)."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "autsl",
        f"{__name__}.reader:Autsl",
        "AUTSL's colour videos, with its signer-independent splits",
    )
