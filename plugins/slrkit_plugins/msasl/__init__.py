"""Reads MS-ASL (Vaezi Joze and Koller, 2019)."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "msasl",
        f"{__name__}.reader:Msasl",
        "MS-ASL100 to MS-ASL1000, from whole or cut downloads",
    )
