"""MediaPipe's Face Landmarker and OpenVINO's gaze network: teachers and peers for the eyes."""

from __future__ import annotations

import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from headpose_ros import HeadPoseError

LANDMARKER = "face_landmarker.task"
GAZE_MODEL, POSE_MODEL = "gaze-estimation-adas-0002.xml", "head-pose-estimation-adas-0001.xml"
# Landmarks: the corners of the eye on the image's left, and of that on its right.
_CORNERS = [[33, 133], [362, 263]]
# OpenVINO's crops are this many pixels a side, and an eye's is this many eye widths.
_SIZE, _EYE_WIDTHS = 60, 1.8


class EyeReading(NamedTuple):
    # A unit vector against the line of sight, in the optical frame's axes.
    gaze: np.ndarray
    # The lower of MediaPipe's two blink scores.
    blink: float
    # MediaPipe's score for looking down, less that for looking up.
    downcast: float


def landmarker(folder: Path, video: bool = False) -> Any:
    try:
        from mediapipe.tasks.python import BaseOptions, vision
    except ImportError:
        raise HeadPoseError("This needs MediaPipe. Install mediapipe==0.10.14.") from None
    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_asset_path=str(folder / LANDMARKER)),
        running_mode=vision.RunningMode.VIDEO if video else vision.RunningMode.IMAGE,
        output_face_blendshapes=True,
    )
    return vision.FaceLandmarker.create_from_options(options)


def mediapipe_image(bgr: np.ndarray) -> Any:
    import mediapipe

    return mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def _openvino() -> Any:
    # Importing its model converter, which we do not use, would report to Intel.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    try:
        import openvino
    except ImportError:
        raise HeadPoseError("This needs OpenVINO. Install openvino.") from None
    return openvino.Core()


class EyeTeachers:
    def __init__(self, folder: Path) -> None:
        for name in (LANDMARKER, GAZE_MODEL, POSE_MODEL):
            if not (folder / name).is_file():
                raise HeadPoseError(f"{folder} has no {name}. Get it from its publisher.")
        self._landmarker = landmarker(folder)
        core, options = _openvino(), {"INFERENCE_NUM_THREADS": 1}
        self._gaze, self._pose = (
            core.compile_model(folder / name, "CPU", options) for name in (GAZE_MODEL, POSE_MODEL)
        )

    def read(self, bgr: np.ndarray) -> EyeReading | None:
        """Of the one face in a picture. The gaze is the mean of it and of its mirror image."""
        found = self._landmarker.detect(mediapipe_image(bgr))
        if not found.face_landmarks:
            return None
        points = np.array([(p.x, p.y) for p in found.face_landmarks[0]]) * bgr.shape[1::-1] - 0.5
        corners = points[_CORNERS]
        centres = corners.mean(axis=1)
        across = centres[1] - centres[0]
        roll = math.atan2(across[1], across[0])
        widths = np.linalg.norm(corners[:, 0] - corners[:, 1], axis=1)
        eyes = [_square(bgr, c, w * _EYE_WIDTHS, roll) for c, w in zip(centres, widths)]
        face = _square(bgr, points.mean(axis=0), 1.15 * np.ptp(points, axis=0).max(), roll)
        x, y, z = self._level_gaze(face, *eyes) + self._level_gaze(
            face[:, ::-1], eyes[1][:, ::-1], eyes[0][:, ::-1]
        ) * (-1, 1, 1)
        cos, sin = math.cos(roll), math.sin(roll)
        gaze = np.array([cos * x - sin * y, sin * x + cos * y, z])
        scores = {shape.category_name: shape.score for shape in found.face_blendshapes[0]}
        sides = "Left", "Right"
        downcast = [scores[f"eyeLookDown{side}"] - scores[f"eyeLookUp{side}"] for side in sides]
        return EyeReading(
            gaze=gaze / np.linalg.norm(gaze),
            blink=min(scores[f"eyeBlink{side}"] for side in sides),
            downcast=sum(downcast) / 2,
        )

    def _level_gaze(self, face: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        pose = self._pose(_batch(face))
        angles = [pose["angle_y_fc"].item(), pose["angle_p_fc"].item(), 0.0]
        inputs = {
            "left_eye_image": _batch(left),
            "right_eye_image": _batch(right),
            "head_pose_angles": np.array([angles], np.float32),
        }
        x, up, z = self._gaze(inputs)[0][0]
        return np.array([x, -up, -abs(z)]) / math.hypot(x, up, z)


def _square(bgr: np.ndarray, centre: np.ndarray, side: float, roll: float) -> np.ndarray:
    matrix = cv2.getRotationMatrix2D(centre.tolist(), math.degrees(roll), _SIZE / max(side, 1))
    matrix[:, 2] += (_SIZE - 1) / 2 - centre
    return cv2.warpAffine(bgr, matrix, (_SIZE, _SIZE), borderMode=cv2.BORDER_REPLICATE)


def _batch(bgr: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(bgr.transpose(2, 0, 1)[None], np.float32)
