"""Runs one model file on OpenVINO."""

import io
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from slrkit.digests import content_digest, digest
from slrkit_plugins.holistic.compiled import kept
from slrkit_plugins.holistic.regions import Region


class Network:
    """A model that looks at a region of a frame. Each instance has its own buffers."""

    def __init__(
        self, file: Path, outputs: tuple[int, ...], *, detector: bool = False, bf16: bool = False
    ) -> None:
        """
        Args:
            outputs: Which of the model's outputs to compute.
            detector: It takes pixels in -1..1 with black beyond the frame, not 0..1 with the edge.
            bf16: Compute in bfloat16 if the CPU has it.
        """
        # OpenCV rounds a warp differently on several threads, and tracking amplifies that.
        cv2.setNumThreads(1)
        self._request = _compiled(file, outputs, detector, bf16).create_infer_request()
        self._input = self._request.get_input_tensor().data[0]
        self._detector = detector
        self.size: int = len(self._input)

    def __call__(self, pixels: np.ndarray, region: Region) -> list[np.ndarray]:
        """Return the outputs without their batch axis. The next call overwrites them."""
        region.crop(pixels, self._input, black_outside=self._detector)
        return [output[0] for output in self._request.infer(share_outputs=True).values()]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logits, -80, 80)))


@cache
def _compiled(file: Path, outputs: tuple[int, ...], detector: bool, bf16: bool) -> Any:
    """Load a compiled network, which is five times as quick as compiling it."""
    openvino, core = _openvino()
    native_bf16 = core.get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if bf16 and native_bf16 else "f32",
        # Clips run side by side, and one thread adds up in the same order on any number of cores.
        "INFERENCE_NUM_THREADS": 1,
        # Pinning would put every worker on the first core.
        "ENABLE_CPU_PINNING": False,
    }

    def compile_afresh() -> bytes:
        model = _for_pixels(core.read_model(file), outputs, detector)
        core.compile_model(model, "CPU", settings).export_model(content := io.BytesIO())
        return content.getvalue()

    # Machines may share the folder, and a virtual one can give no more of its CPU than the make.
    cpu = [core.get_property("CPU", n) for n in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    machine = openvino.__version__, cpu, cv2.getCPUFeaturesLine()
    sources = content_digest(file), content_digest(Path(__file__))
    key = digest(machine, sources, outputs, detector, settings)
    return core.import_model(kept(key, compile_afresh), "CPU", settings)


def _for_pixels(whole: Any, outputs: tuple[int, ...], detector: bool) -> Any:
    """Cut a model down to some outputs, and make it take uint8 pixels."""
    openvino, _ = _openvino()
    model = openvino.Model([whole.get_results()[i] for i in outputs], whole.get_parameters())
    steps = openvino.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino.Type.u8)
    scaling = steps.input().preprocess().convert_element_type(openvino.Type.f32)
    if detector:
        scaling.mean(127.5)
    scaling.scale(127.5 if detector else 255.0)
    return steps.build()


@cache
def _openvino() -> tuple[Any, Any]:
    """Import OpenVINO without its model converter, and start its core.

    The package imports the converter if it can, and importing that reports to an analytics
    service and writes an identifier to the home folder. The runtime itself does neither.
    """
    converter = "openvino.tools.ovc"
    blocked = converter not in sys.modules
    if blocked:
        sys.modules[converter] = None  # type: ignore[assignment]  # None makes an import fail.
    try:
        openvino = import_module("openvino")
    finally:
        if blocked:
            del sys.modules[converter]
    return openvino, openvino.Core()
