"""What every feature has in common."""

from slrkit.records import Arrays, Record

__all__ = ["Arrays", "Feature"]


class Feature(Record):
    """One clip's output of one extractor. Implement `to_record` and `from_record`."""

    def to_arrays(self) -> Arrays:
        """Return what `slrkit extract` writes to an `.npz` file."""
        return self.to_record()[0]
