"""NASA's public-domain portrait of Eileen Collins, which scikit-image ships."""

from __future__ import annotations

import importlib.util
import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from headpose_ros import HeadPoseError

FACE_CENTRE = (224.0, 118.0)
FACE_SIZE = 122.0


@lru_cache(maxsize=1)
def load() -> np.ndarray:
    """512x512, BGR. Shared, so do not draw on it."""
    # The file is read directly: importing scikit-image's reader takes half a second.
    package = importlib.util.find_spec("skimage")
    photo = None
    if package and package.origin:
        photo = cv2.imread(str(Path(package.origin).parent / "data" / "astronaut.png"))
    if photo is None:
        raise HeadPoseError(
            "The portrait comes from scikit-image. Install it, or the [train] extra."
        )
    return photo


def scene(width: int, height: int, faces: int = 1, phase: float = 0.0) -> np.ndarray:
    """A grid of `faces` portraits. As `phase` goes from 0 to 1, they sway to each side and back."""
    columns = math.ceil(math.sqrt(faces))
    cell = width // columns, height // math.ceil(faces / columns)
    sway = math.sin(math.tau * phase)
    matrix: np.ndarray = cv2.getRotationMatrix2D(
        FACE_CENTRE, -18 * sway, 0.4 * min(cell) / FACE_SIZE
    )
    matrix[:, 2] += np.array([0.5 + 0.2 * sway, 0.45]) * cell - FACE_CENTRE
    one = cv2.warpAffine(load(), matrix, cell, borderMode=cv2.BORDER_REPLICATE)
    image = np.full((height, width, 3), 128, np.uint8)
    for index in range(faces):
        top, left = index // columns * cell[1], index % columns * cell[0]
        image[top : top + cell[1], left : left + cell[0]] = one
    return image
