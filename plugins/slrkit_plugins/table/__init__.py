"""Reads a table of clips and their glosses."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "table",
        f"{__name__}.reader:LabelTable",
        "A CSV or TSV file with the columns video and gloss",
        rank=80,
    )
