"""The bundled recipes, offered through the same hook as any other package's."""

from pathlib import Path

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.recipes(Path(__file__).parent)
