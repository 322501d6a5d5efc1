"""The Reader interface: a path becomes labelled clips."""

from abc import abstractmethod
from pathlib import Path

from slrkit.clips import Dataset
from slrkit.interfaces.component import Component


class Reader(Component):
    """Reads one layout of data set."""

    @classmethod
    @abstractmethod
    def recognises(cls, path: Path) -> bool:
        """Say, quickly, whether an existing file or folder has this layout."""

    @abstractmethod
    def read(self, path: Path) -> Dataset:
        """List the clips without opening them, or raise InputError naming the fault.

        Set a clip's split only where the data set gives one; the core assigns the rest.
        """
