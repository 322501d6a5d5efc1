"""Sorting networks: fixed sequences of minima and maxima, which suit vector hardware."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Value = TypeVar("Value")
Order = Callable[[Value, Value], tuple[Value, Value]]


def merge(first: Sequence[Value], second: Sequence[Value], order: Order[Value]) -> list[Value]:
    """Merge two sorted sequences by Batcher's odd-even rule; `order` sorts two values."""
    if not first or not second:
        return [*first, *second]
    if len(first) == len(second) == 1:
        return list(order(first[0], second[0]))
    lowest, *even = merge(first[::2], second[::2], order)
    odd = merge(first[1::2], second[1::2], order)
    merged = [value for pair in zip(odd, even, strict=False) for value in order(*pair)]
    return [lowest, *merged, *odd[len(even) :], *even[len(odd) :]]


def sort(values: Sequence[Value], order: Order[Value]) -> list[Value]:
    if len(values) == 1:
        return list(values)
    half = len(values) // 2
    return merge(sort(values[:half], order), sort(values[half:], order), order)
