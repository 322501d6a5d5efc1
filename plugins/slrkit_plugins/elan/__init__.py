"""Reads ELAN annotation files (.eaf)."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "elan",
        f"{__name__}.reader:Elan",
        "ELAN files: each annotation on a tier is a clip",
        rank=90,
    )
