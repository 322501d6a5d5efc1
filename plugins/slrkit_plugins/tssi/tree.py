"""The skeleton graph, and the walk over it that gives the image its columns."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND


def _face(*indices: int) -> tuple[str, ...]:
    return tuple(f"face_{index}" for index in indices)


ROOT, NOSE = "neck", "nose"
FACE = _face(
    46, 52, 53, 65, 276, 282, 283, 295, 7, 159, 155, 145, 382, 386, 249, 374, 324, 13, 78, 14
)
ARMS = ("right_shoulder", "right_elbow", "left_shoulder", "left_elbow")
# The order breaks ties in the walk.
NODES = (ROOT, NOSE, *FACE, *ARMS, *RIGHT_HAND, *LEFT_HAND)

# Brows, then the closed rings of the eyes and the mouth. Each hangs on its first point.
_FACE_BRANCHES = (
    _face(65, 52, 53, 46),
    _face(295, 282, 283, 276),
    _face(155, 159, 7, 145, 155),
    _face(382, 386, 249, 374, 382),
    _face(13, 78, 14, 324, 13),
)


@cache
def columns(*, with_nose: bool = True) -> tuple[str, ...]:
    """Name the landmark of each column: 135, or 133 when the face hangs on the root."""
    head = NOSE if with_nose else ROOT
    chains = [(head, *branch) for branch in _FACE_BRANCHES] + [(ROOT, head)]
    for side, hand in (("right", RIGHT_HAND), ("left", LEFT_HAND)):
        chains.append((ROOT, f"{side}_shoulder", f"{side}_elbow", hand[0], *hand[1:5]))
        chains.append((hand[0], *hand[5::4], hand[0]))
        chains += [hand[knuckle : knuckle + 4] for knuckle in range(5, 21, 4)]
    edges = {frozenset(edge) for chain in chains for edge in pairwise(chain)}
    visited = set()

    def walk(node: str) -> Iterator[str]:
        visited.add(node)
        yield node
        for other in NODES:
            if other not in visited and {node, other} in edges:
                yield from walk(other)
                yield node

    return tuple(walk(ROOT))
