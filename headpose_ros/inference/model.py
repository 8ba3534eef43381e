"""An ONNX model file, and what its metadata tells the runtime."""

from __future__ import annotations

import base64
import hashlib
import io
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.migration import from_version_1
from headpose_ros.inference.outputs import Outputs

FORMAT_VERSION = 2
INFO_KEY, REFERENCE_KEY = "headpose", "headpose_reference"
# A detector may carry a second, 8-bit graph for CPUs. TensorRT builds from the main one.
INT8_KEY = "headpose_int8"
BUNDLED = {
    "pose": "lwposr-fast.onnx",
    "detector": "detector.onnx",
    "head": "lwposr-head.onnx",
    "eyes": "eyes.onnx",
}
_YUNET_OUTPUTS = {f"{part}_{stride}" for part in ("cls", "obj", "bbox") for stride in (8, 16, 32)}


def bundled_model(kind: str) -> Path:
    """Inside the package once installed; beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "trained_models"
    return (installed if installed.is_dir() else package.parent / "trained_models") / BUNDLED[kind]


class Reference(NamedTuple):
    """A batch of inputs, and the tensors that PyTorch gave for them at export."""

    inputs: np.ndarray
    tensors: list[np.ndarray]


@dataclass(frozen=True)
class Model:
    path: Path
    graph: bytes
    metadata: dict[str, str]
    input_name: str
    # The graph's own output tensors.
    tensor_names: list[str]

    @cached_property
    def info(self) -> dict[str, Any]:
        if INFO_KEY not in self.metadata:
            return {"kind": "yunet" if _YUNET_OUTPUTS.issubset(self.tensor_names) else "foreign"}
        info = json.loads(self.metadata[INFO_KEY])
        if info["format_version"] > FORMAT_VERSION:
            raise HeadPoseError(f"{self.path} is from a newer release. Update headpose_ros.")
        return from_version_1(info) if info["format_version"] == 1 else info

    def named(self, tensors: list[np.ndarray]) -> Outputs:
        """The outputs in the graph's tensors, which are in the order of `tensor_names`."""
        if "columns" in self.info:
            (only,) = tensors
            return {name: only[:, a:b] for name, (a, b) in self.info["columns"].items()}
        return dict(zip(self.tensor_names, tensors))

    @property
    def kind(self) -> str:
        return self.info["kind"]

    @property
    def role(self) -> str:
        """The job that it can do."""
        return "detector" if self.kind == "yunet" else self.kind

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.graph).hexdigest()

    @cached_property
    def reference(self) -> Reference:
        if REFERENCE_KEY not in self.metadata:
            raise HeadPoseError(
                f"{self.path.name} holds no reference outputs to check an engine against. "
                "Use a model from `python -m training export`, or the CPU."
            )
        with np.load(io.BytesIO(base64.b64decode(self.metadata[REFERENCE_KEY]))) as arrays:
            return Reference(arrays["inputs"], [arrays[name] for name in self.tensor_names])


def encode_reference(inputs: np.ndarray, outputs: Outputs) -> str:
    buffer = io.BytesIO()
    arrays: dict[str, Any] = {"inputs": inputs} | outputs
    np.savez_compressed(buffer, **arrays)
    return base64.b64encode(buffer.getvalue()).decode()
