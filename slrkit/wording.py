"""Counts and lists, worded for messages."""

from collections.abc import Sequence


def some(names: Sequence[str], limit: int = 5) -> str:
    """List the first few names: "a, b and 3 more"."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def count(number: int, noun: str) -> str:
    """Spell a count: "1 clip", "2,000 glosses"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"
