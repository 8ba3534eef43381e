"""PINTO0309's YOLOv9-Wholebody25, as a teacher of where heads are and which way they point."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime

from headpose_ros import HeadPoseError
from training.evaluation.detection import overlaps
from training.readers.common import face_box_in

INPUT_SIZE = 480, 640
HEAD_CLASS = 7
# Its eight directions, as degrees between the nose and the camera.
FACING_OF_CLASS = dict(enumerate((0, 45, 90, 135, 180, 135, 90, 45), start=8))
LEAST_SCORE = 0.35


class SeenHead(NamedTuple):
    # The box that its face would have.
    box: np.ndarray
    score: float
    # NaN if the teacher names no direction.
    facing: float


class Wholebody:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        refusal = f"{path} is not YOLOv9-Wholebody25. Give its ONNX file with post-processing."
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception:  # ONNX Runtime's errors share no base class.
            raise HeadPoseError(refusal) from None
        if [output.shape[-1] for output in self._session.get_outputs()] != [7]:
            raise HeadPoseError(refusal)
        (self._input,) = self._session.get_inputs()

    def heads(self, bgr: np.ndarray) -> list[SeenHead]:
        height, width = INPUT_SIZE
        scale = min(height / bgr.shape[0], width / bgr.shape[1])
        canvas = cv2.warpAffine(bgr, np.eye(2, 3) * scale, (width, height))
        batch = canvas.transpose(2, 0, 1)[None].astype(np.float32)
        (rows,) = self._session.run(None, {self._input.name: batch})
        _, kinds, scores, *edges = rows.T
        boxes = np.stack(edges, axis=1) / scale
        is_direction = np.isin(kinds, list(FACING_OF_CLASS))
        heads = []
        for index in np.flatnonzero((kinds == HEAD_CLASS) & (scores > LEAST_SCORE)):
            votes = scores * is_direction * (overlaps(boxes[index], boxes) > 0.6)
            facing = FACING_OF_CLASS[int(kinds[votes.argmax()])] if votes.any() else np.nan
            heads.append(SeenHead(face_box_in(boxes[index]), float(scores[index]), facing))
        return heads
