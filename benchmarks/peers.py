"""The peers, each with as little Python around it as it needs."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.perception.detector import make_detector
from headpose_ros.perception.frame import as_frame

OPNET_FILE, YUNET_FILE = "opnet-0.4-small-int8.onnx", "yunet_s_dynamic.onnx"


class OpNet:
    """opentrack's network. Like ours, it gives the box for its own next crop."""

    SIZE = 129

    def __init__(self, folder: Path) -> None:
        self.network = CpuNetwork(folder / OPNET_FILE)
        self._box_output = self.network.model.output_names.index("box")

    def next_box(self, bgr: np.ndarray, box: np.ndarray) -> np.ndarray:
        centre = np.clip((box[:2] + box[2:4]) / 2, 0, bgr.shape[1::-1])
        side = int(np.clip(1.05 * (box[2:4] - box[:2]).max(), 16, len(bgr)))
        gray = cv2.cvtColor(
            cv2.getRectSubPix(bgr, (side, side), centre.tolist()), cv2.COLOR_BGR2GRAY
        )
        crop = cv2.resize(gray, (self.SIZE, self.SIZE), interpolation=cv2.INTER_AREA)
        bright = np.searchsorted(np.bincount(crop.ravel()).cumsum(), 0.9 * crop.size)
        gain = 1 / 255 if bright >= 127 else 0.45 / max(int(bright), 5)
        outputs = self.network.run(crop.astype(np.float32)[None, None] * gain - 0.5)
        return np.tile(centre, 2) + outputs[self._box_output][0] * side / 2


def yunet_at_320(folder: Path) -> Callable[[np.ndarray], np.ndarray]:
    detector = make_detector(CpuNetwork(folder / YUNET_FILE))
    return lambda bgr: detector.detect(detector.shrunk(as_frame(bgr), 1 / 16), least_evidence=0.0)


def mediapipe_mesh(faces: int) -> Callable[[np.ndarray], Any] | None:
    """None unless mediapipe 0.10.14, the last with its models inside, is installed."""
    try:
        from mediapipe.python.solutions.face_mesh import FaceMesh
    except ImportError:
        return None
    mesh = FaceMesh(max_num_faces=faces)
    return lambda bgr: mesh.process(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
