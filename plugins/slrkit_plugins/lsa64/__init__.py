"""Reads LSA64 (Ronchetti et al., 2016)."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "lsa64",
        f"{__name__}.reader:Lsa64",
        "LSA64, split by signer",
        rank=85,
    )
