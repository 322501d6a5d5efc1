"""Contract tests for plug-ins. The bundled plug-ins pass the same ones.

Each check raises AssertionError naming the promise that a component breaks. They need no data
and no particular test runner.
"""

from slrkit.testing.contracts import check_extractor, check_fusion, check_reader
from slrkit.testing.samples import sample_clips, sample_features
from slrkit.testing.streams import check_stream

__all__ = [
    "check_extractor",
    "check_fusion",
    "check_reader",
    "check_stream",
    "sample_clips",
    "sample_features",
]
