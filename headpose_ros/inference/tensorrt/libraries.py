"""Imports NVIDIA's libraries, which are optional, and says what to do when one is missing."""

from __future__ import annotations

import importlib
from typing import Any

from headpose_ros.errors import HeadPoseError

_INSTALL = "Run scripts/install_robot.sh, as docs/jetson.md describes"
_CURES = {
    "tensorrt": "On a Jetson, install JetPack's python3-libnvinfer and use a venv that sees it",
    "cuda.bindings.runtime": _INSTALL,
    "onnx": _INSTALL,
}


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        cure = _CURES[module]
        if "nvdla" in str(error):
            cure = "Run `sudo apt install nvidia-l4t-dla-compiler`"
        raise HeadPoseError(f"{module} does not import ({error}). {cure}.") from None


def load_tensorrt() -> Any:
    trt = require("tensorrt")
    if tuple(map(int, trt.__version__.split(".")[:2])) < (8, 6):
        raise HeadPoseError(f"TensorRT is {trt.__version__}. Install 8.6 or newer (JetPack 6).")
    return trt
