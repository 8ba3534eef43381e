"""The peers, each with as little Python around it as it needs."""

from __future__ import annotations

import importlib.util
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headpose_ros.detection.detector import Detection, make_detector
from headpose_ros.imaging.frame import as_frame
from headpose_ros.inference.onnxruntime import CpuNetwork
from training.teachers.eyes import LANDMARKER, landmarker, mediapipe_image

OPNET_FILE, YUNET_FILE = "opnet-0.4-small-int8.onnx", "yunet_s_dynamic.onnx"


def yunet_at_320(folder: Path) -> Callable[[np.ndarray], list[Detection]]:
    detector = make_detector(CpuNetwork(folder / YUNET_FILE))
    return lambda bgr: detector.detect(detector.shrunk(as_frame(bgr), 1 / 16), least_logit=0.0)


def mediapipe_mesh(faces: int) -> Callable[[np.ndarray], Any] | None:
    """None unless mediapipe 0.10.14, the last with its models inside, is installed."""
    try:
        from mediapipe.python.solutions.face_mesh import FaceMesh
    except ImportError:
        return None
    mesh = FaceMesh(max_num_faces=faces)
    return lambda bgr: mesh.process(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def mediapipe_landmarker(folder: Path) -> Callable[[np.ndarray], Any] | None:
    """With blendshapes, which hold its blink scores. None without MediaPipe or its model."""
    if not (importlib.util.find_spec("mediapipe") and (folder / LANDMARKER).exists()):
        return None
    model, milliseconds = landmarker(folder, video=True), itertools.count(0, 33)
    return lambda bgr: model.detect_for_video(mediapipe_image(bgr), next(milliseconds))
