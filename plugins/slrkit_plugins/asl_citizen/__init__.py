"""Reads ASL Citizen (Desai et al., 2023)."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "asl_citizen",
        f"{__name__}.reader:AslCitizen",
        "ASL Citizen, with its signer-independent splits",
    )
