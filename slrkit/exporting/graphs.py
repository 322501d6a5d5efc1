"""Turns one stream into an ONNX graph, and checks the graph against torch."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import Dim

from slrkit.errors import SlrkitError, missing_extra
from slrkit.features.keypoints import Keypoints
from slrkit.features.layouts import Layout, layout_of
from slrkit.interfaces.keypoint_stream import KeypointStream
from slrkit.interfaces.stream import Stream
from slrkit.networks.landmarks import Landmarks
from slrkit.training.scoring import score_views
from slrkit.training.trained import ViewSpec

TOLERANCE = 1e-4
_OPSET = 18
_FRAME_SIZE = 640, 480

# What the graph is fed, by input name, and the view that slrkit itself makes of the same clip.
_Trial = tuple[dict[str, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Graph:
    """A serialised ONNX model that gives one clip's (K,) probabilities.

    Attributes:
        inputs: Each input's type and shape, by name. "frames" stands for any length.
        points: The names of the landmarks that it takes, if it takes landmarks.
        difference: The most that a probability differed from torch's in the check.
    """

    content: bytes
    inputs: dict[str, Any]
    points: tuple[str, ...]
    difference: float


def import_runtime() -> Any:
    """Return onnxruntime with its telemetry off, or say which extra is missing."""
    # It reads this as it starts. The call below comes too late for its first event.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
        import onnxscript  # noqa: F401
    except ImportError as error:
        raise missing_extra("export", "Exporting to ONNX") from error
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def stream_graph(name: str, stream: Stream, network: nn.Module, view: ViewSpec) -> Graph:
    """Export a float32 network on the CPU, or raise SlrkitError if ONNX gives other scores."""
    rng = np.random.default_rng(0)
    module: nn.Module
    points: tuple[str, ...] = ()
    if isinstance(stream, KeypointStream):
        points = tuple(view.layout.split())
        layout = layout_of("exported", points)
        module, varies = _FromLandmarks(stream, network, layout), True
        trials = [_landmark_trial(stream, layout, frames, rng) for frames in (90, 1, 7, 200)]
    else:
        module, varies = _FromView(network), stream.least_frames() is not None
        lengths = [(stream.least_frames() or 0) + more for more in (21, 0, 3)]
        shapes = [(n, *view.shape[1:]) for n in lengths] if varies else [view.shape] * 2
        trials = [_view_trial(shape, view.dtype, rng) for shape in shapes]
    example = trials[0][0]
    with _quiet():
        try:
            program = torch.onnx.export(
                module.eval(),
                tuple(map(torch.from_numpy, example.values())),
                input_names=list(example),
                output_names=["probs"],
                dynamic_shapes=[{0: Dim.DYNAMIC} if varies else None, *[None] * (len(example) - 1)],
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).splitlines()[0]
            raise SlrkitError(f"{name}: torch can't export this stream: {cause}") from error
    assert program
    # The exporter notes each node's source file, which would publish this machine's paths.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    content = program.model_proto.SerializeToString()
    difference = _difference(content, network, trials)
    if not difference <= TOLERANCE:
        raise SlrkitError(f"{name}: ONNX differs from torch by {difference:.2g}; nothing is kept.")
    inputs = {key: {"type": a.dtype.name, "shape": list(a.shape)} for key, a in example.items()}
    if varies:
        next(iter(inputs.values()))["shape"][0] = "frames"  # type: ignore[index]
    return Graph(content, inputs, points, difference)


class _FromView(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, view: Tensor) -> Tensor:
        return self.network(view[None])[0].softmax(0)


class _FromLandmarks(nn.Module):
    def __init__(self, stream: KeypointStream, network: nn.Module, layout: Layout) -> None:
        super().__init__()
        self.stream, self.layout, self.scores = stream, layout, _FromView(network)

    def forward(self, landmarks: Tensor, frame_size: Tensor) -> Tensor:
        prepared = self.stream.prepare_landmarks(Landmarks(landmarks, self.layout, frame_size))
        return self.scores(self.stream.test_tensor(prepared))


def _landmark_trial(
    stream: KeypointStream, layout: Layout, frames: int, rng: np.random.Generator
) -> _Trial:
    """Make up a clip of wandering points, with a hand that comes and goes and an empty frame."""
    xyz = rng.uniform(100, 400, (len(layout), 3)) + rng.normal(0, 3, (frames, 1, 3)).cumsum(0)
    rows = np.dstack([xyz + rng.normal(0, 2, xyz.shape), np.ones(xyz.shape[:2])])
    left_hand = np.char.startswith(layout.points, "left_hand")
    rows[np.ix_(rng.random(frames) < 0.4, left_hand)] = 0
    rows[3:4] = 0
    keypoints = Keypoints.from_rows(rows, layout, fps=25, size=_FRAME_SIZE)
    landmarks = Landmarks.of(keypoints)
    fed = {"landmarks": landmarks.xyz.numpy(), "frame_size": landmarks.size.numpy()}
    return fed, stream.test_view(stream.prepare({stream.feature: keypoints}))


def _view_trial(shape: tuple[int, ...], dtype: str, rng: np.random.Generator) -> _Trial:
    view = (rng.random(shape, np.float32) * (255 if dtype == "uint8" else 1)).astype(dtype)
    return {"view": view}, view


def _difference(content: bytes, network: nn.Module, trials: list[_Trial]) -> float:
    session = import_runtime().InferenceSession(content, providers=["CPUExecutionProvider"])
    differences = [session.run(None, fed)[0] - score_views(network, [view]) for fed, view in trials]
    return float(np.abs(differences).max())


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's remarks on its own workings."""
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "onnxscript", "onnx_ir")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
