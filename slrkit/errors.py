"""The errors that slrkit expects. Anything else that is raised is a bug."""

import difflib
from collections.abc import Iterable


class SlrkitError(Exception):
    """A failure whose message says what happened and what to do next."""

    exit_status = 1


class InputError(SlrkitError):
    """The input or the call is at fault."""

    exit_status = 2


class RecipeError(InputError):
    """A recipe, or a setting applied to it, is faulty."""


class SetupError(InputError):
    """An extra, a program or pretrained weights are missing."""


class ClipError(InputError):
    """One clip can't be used. A job lists it and goes on.

    The message gives the cause alone; whoever reports it names the clip.
    """


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest choice, or "" if none is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""


def missing_extra(extra: str, purpose: str) -> SetupError:
    """Build the error for an optional dependency that is not installed."""
    return SetupError(
        f"{purpose} needs the '{extra}' extra. "
        f'In the slrkit source folder, run: pip install ".[{extra}]"'
    )
