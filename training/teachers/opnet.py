"""opentrack's OpNet: the teacher that model-labels poses, and a peer in the benchmarks."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros import HeadPoseError
from training.runtime import CpuNetwork

SIZE = 129
_OUTPUTS = ("box", "pos_size", "quat", "rotaxis_scales_tril")
# The pupil distance, in the network's own measure of a head's size.
_SPANS_A_SIZE = 0.637


class Reading(NamedTuple):
    """One pass: the outputs, from -1 to 1 across a crop of this centre and side."""

    outputs: dict[str, np.ndarray]
    centre: np.ndarray
    side: int

    @property
    def box(self) -> np.ndarray:
        return np.tile(self.centre, 2) + self.outputs["box"][0] * self.side / 2

    @property
    def eyes(self) -> np.ndarray:
        x, y, size = self.outputs["pos_size"][0] * self.side / 2
        return np.array([self.centre[0] + x, self.centre[1] + y, size * _SPANS_A_SIZE])

    @property
    def quaternion(self) -> np.ndarray:
        """The head's turn in the optical frame, as xyzw."""
        return self.outputs["quat"][0]

    @property
    def deviation(self) -> float:
        """Of the rotation, in degrees."""
        return float(np.degrees(np.linalg.norm(self.outputs["rotaxis_scales_tril"])))


class OpNet:
    def __init__(self, path: Path) -> None:
        self.network = CpuNetwork(path)
        if not set(_OUTPUTS) <= set(self.network.model.tensor_names):
            raise HeadPoseError(f"{path} is not OpNet. Give one of opentrack's head-pose models.")

    def read(self, bgr: np.ndarray, box: np.ndarray) -> Reading:
        centre = np.clip((box[:2] + box[2:4]) / 2, 0, bgr.shape[1::-1])
        side = int(np.clip(1.05 * (box[2:4] - box[:2]).max(), 16, 2 * max(bgr.shape)))
        gray = cv2.cvtColor(
            cv2.getRectSubPix(bgr, (side, side), centre.tolist()), cv2.COLOR_BGR2GRAY
        )
        method = cv2.INTER_AREA if side > SIZE else cv2.INTER_LINEAR
        crop: np.ndarray = cv2.resize(gray, (SIZE, SIZE), interpolation=method)
        bright = np.searchsorted(np.bincount(crop.ravel()).cumsum(), 0.9 * crop.size)
        gain = 1 / 255 if bright >= 127 else 0.45 / max(int(bright), 5)
        outputs = self.network.run(crop.astype(np.float32)[None, None] * gain - 0.5)
        return Reading(outputs, centre, side)
