"""Isolated sign language recognition: labelled clips in, an evaluated recogniser out.

Every public name is imported on first use, so `import slrkit` loads no heavy library.
"""

import random
from importlib import import_module
from typing import TYPE_CHECKING, Any

from slrkit.errors import ClipError, InputError, RecipeError, SetupError, SlrkitError
from slrkit.hooks import Register, hookimpl

if TYPE_CHECKING:
    from slrkit.bench.ablation import ablate
    from slrkit.bench.comparison import Comparison, compare
    from slrkit.bench.series import Series, repeat
    from slrkit.checking.job import check
    from slrkit.clips import Clip, Dataset, Problem
    from slrkit.exporting.folder import export
    from slrkit.extraction.files import extract
    from slrkit.features.base import Feature
    from slrkit.features.keypoints import Keypoints
    from slrkit.features.layouts import Layout
    from slrkit.features.pixels import Flow, Frames
    from slrkit.inference.annotation import Annotations, annotate
    from slrkit.inference.answers import Prediction, Sign, SignStart
    from slrkit.inference.evaluation import evaluate
    from slrkit.inference.live import Live
    from slrkit.inference.segmenter import Pauses
    from slrkit.interfaces.extractor import Extractor, KeypointExtractor, Source, Tracker
    from slrkit.interfaces.fusion import Fusion
    from slrkit.interfaces.keypoint_stream import KeypointStream
    from slrkit.interfaces.reader import Reader
    from slrkit.interfaces.stream import Optimisation, Stream
    from slrkit.library import ClipFeatures, create, extract_features, read_dataset
    from slrkit.model import Model, load
    from slrkit.previews.job import preview
    from slrkit.runs.job import RunResult, run
    from slrkit.tables import Table
    from slrkit.torch_data import StreamDataset
    from slrkit.unpackaged import add_component, add_plugin
    from slrkit.vocabulary.adding import add_glosses
    from slrkit.vocabulary.lookup import look_up

_MODULES = {
    "bench.ablation": ["ablate"],
    "bench.comparison": ["Comparison", "compare"],
    "bench.series": ["Series", "repeat"],
    "clips": ["Clip", "Dataset", "Problem"],
    "checking.job": ["check"],
    "exporting.folder": ["export"],
    "extraction.files": ["extract"],
    "features.base": ["Feature"],
    "features.keypoints": ["Keypoints"],
    "features.layouts": ["Layout"],
    "features.pixels": ["Flow", "Frames"],
    "inference.annotation": ["Annotations", "annotate"],
    "inference.answers": ["Prediction", "Sign", "SignStart"],
    "inference.evaluation": ["evaluate"],
    "inference.live": ["Live"],
    "inference.segmenter": ["Pauses"],
    "interfaces.extractor": ["Extractor", "KeypointExtractor", "Source", "Tracker"],
    "interfaces.fusion": ["Fusion"],
    "interfaces.keypoint_stream": ["KeypointStream"],
    "interfaces.reader": ["Reader"],
    "interfaces.stream": ["Optimisation", "Stream"],
    "library": ["ClipFeatures", "create", "extract_features", "read_dataset"],
    "model": ["Model", "load"],
    "previews.job": ["preview"],
    "runs.job": ["RunResult", "run"],
    "tables": ["Table"],
    "torch_data": ["StreamDataset"],
    "unpackaged": ["add_component", "add_plugin"],
    "vocabulary.adding": ["add_glosses"],
    "vocabulary.lookup": ["look_up"],
}

__all__ = [
    "Annotations", "Clip", "ClipError", "ClipFeatures", "Comparison", "Dataset", "Extractor",
    "Feature", "Flow", "Frames", "Fusion", "InputError", "KeypointExtractor", "KeypointStream",
    "Keypoints", "Layout", "Live", "Model", "Optimisation", "Pauses", "Prediction", "Problem",
    "Reader", "RecipeError", "Register", "RunResult", "Series", "SetupError", "Sign", "SignStart",
    "SlrkitError", "Source", "Stream", "StreamDataset", "Table", "Tracker", "ablate",
    "add_component", "add_glosses", "add_plugin", "annotate", "check", "compare", "create",
    "evaluate", "export", "extract", "extract_features", "hookimpl", "load", "look_up", "preview",
    "read_dataset", "repeat", "run",
]  # fmt: skip

# rich draws a random number when first imported, which would shift a caller's seeded sequence.
_random_state = random.getstate()
import_module("rich.style")
random.setstate(_random_state)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("slrkit-signs")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"slrkit.{module}"), name)
    raise AttributeError(f"module 'slrkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
