"""Reads folders named for their glosses."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "folders",
        f"{__name__}.reader:GlossFolders",
        "One folder of clips for each gloss",
        rank=100,
    )
