"""An 8-bit copy of the detector, for CPUs. Its boxes only start a search, so it adds no jitter."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnxruntime import quantization

from training import portrait

# The first and last layers are too narrow to gain from 8 bits.
_QUANTIZED_PART = "/levels."


def _calibration_images() -> Iterator[np.ndarray]:
    """The portrait at many sizes and contrasts, so that export needs no data set."""
    gray = cv2.cvtColor(portrait.load(), cv2.COLOR_BGR2GRAY)
    for side in (64, 96, 160, 256, 384):
        small = cv2.resize(gray, (side, side), interpolation=cv2.INTER_AREA)
        for contrast in (0.5, 1.0, 2.0, -1.5):
            levels = (small - 128.0) * contrast + 128
            for turns in (0, 1):
                yield np.rot90(levels.clip(0, 255), turns).astype(np.uint8)[None, None]


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, input_name: str) -> None:
        self._feeds = ({input_name: image} for image in _calibration_images())

    def get_next(self) -> dict | None:
        return next(self._feeds, None)


def quantized(model: onnx.ModelProto) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        # It advises a pre-processing step that export has already done.
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                source,
                target,
                _Calibration(model.graph.input[0].name),
                per_channel=True,
                # Full 8-bit weights overflow on x86 processors without VNNI.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_quantize=[n.name for n in model.graph.node if _QUANTIZED_PART in n.name],
            )
        finally:
            logging.disable(logging.NOTSET)
        return target.read_bytes()
