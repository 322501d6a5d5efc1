"""What every extractor, stream, fusion and reader has in common."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from slrkit.features.base import Feature
from slrkit.options import Options


class Component(Options):
    """A plug-in's part. Its fields are its options, and it holds no other state."""

    version: ClassVar[str] = "1"
    """Change it when results change for a reason outside the plug-in's own code."""

    def setup(self) -> None:
        """Fetch or verify what the work needs, or raise SetupError saying how to get it.

        The core calls this in the main process, before any long work.
        """


class Consumer(Component):
    """A component that reads features."""

    def inputs(self) -> Mapping[str, type[Feature] | tuple[type[Feature], ...]]:
        """Name the recipe's features that it reads, each with the types that it accepts."""
        return {}

    def points(self) -> Sequence[str]:
        """Name the landmarks that it needs of its keypoint inputs."""
        return ()
