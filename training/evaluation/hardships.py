"""Harder versions of a labelled face. They are made apart from the training augmentations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation


@dataclass(frozen=True)
class Face:
    image: np.ndarray
    box: np.ndarray
    # The eye point and span, in pixels.
    eyes: np.ndarray
    turn: np.ndarray
    # The person's real eye span, which only renders have.
    span_metres: float = float("nan")

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Points in eye spans in the head's frame (side, down, back), as whole pixels."""
        return np.round(self.eyes[:2] + self.eyes[2] * points @ self.turn[:2].T).astype(np.int32)


def _moved(face: Face, degrees: float, scale: float) -> Face:
    centre, half = (face.box[:2] + face.box[2:]) / 2, (face.box[2:] - face.box[:2]) / 2
    image = cv2.GaussianBlur(face.image, (0, 0), 0.4 / scale) if scale < 0.8 else face.image
    matrix = cv2.getRotationMatrix2D(tuple(centre), degrees, scale)
    return Face(
        cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE),
        np.r_[centre - half * scale, centre + half * scale],
        np.r_[matrix @ [*face.eyes[:2], 1], face.eyes[2] * scale],
        Rotation.from_euler("z", -degrees, degrees=True).as_matrix() @ face.turn,
    )


def _small(face: Face, random: np.random.Generator) -> Face:
    return _moved(face, 0, 32 / (face.box[3] - face.box[1]))


def _rolled(face: Face, random: np.random.Generator) -> Face:
    return _moved(face, random.choice([-45.0, 45.0]), 1)


def _dim(face: Face, random: np.random.Generator) -> Face:
    """A fifth of the gray levels, and noise of two levels."""
    levels = face.image / 5 + random.normal(0, 2, face.image.shape[:2])[..., None]
    return replace(face, image=levels.round().clip(0, 255).astype(np.uint8))


def _blurred(face: Face, random: np.random.Generator) -> Face:
    """By a tenth of the face's height."""
    reach, angle = (face.box[3] - face.box[1]) / 20, random.uniform(0, np.pi)
    middle, end = int(reach) + 1, reach * np.array([np.cos(angle), np.sin(angle)])
    kernel = np.zeros((2 * middle + 1,) * 2, np.float32)
    first, last = np.round([middle + end, middle - end]).astype(int).tolist()
    cv2.line(kernel, first, last, (1.0,))
    return replace(face, image=cv2.filter2D(face.image, -1, kernel / kernel.sum()))


def _painted(face: Face, shapes: list[np.ndarray], colour: np.ndarray) -> Face:
    image = face.image.copy()
    for points in shapes:
        cv2.fillConvexPoly(image, cv2.convexHull(face.pixels(points)), colour.tolist(), cv2.LINE_AA)
    return replace(face, image=image)


def _masked(face: Face, random: np.random.Generator) -> Face:
    half = np.array(
        [[0, 0.4, -0.35], [0, 1.1, -0.35], [0.2, 1.75, 0], [0.9, 0.55, 0.5], [0.7, 1.4, 0.6]]
    )
    return _painted(face, [np.r_[half, half * [-1, 1, 1]]], random.integers(30, 240, 3))


def _in_sunglasses(face: Face, random: np.random.Generator) -> Face:
    around = np.linspace(0, 2 * np.pi, 16)
    lens = np.c_[
        0.53 + 0.42 * np.cos(around), 0.05 + 0.3 * np.sin(around), -0.15 + 0.1 * np.cos(around)
    ]
    return _painted(face, [lens, lens * [-1, 1, 1]], np.full(3, random.integers(5, 45)))


HARDSHIPS: dict[str, Callable[[Face, np.random.Generator], Face]] = {
    "32 pixels high": _small,
    "a fifth of the light": _dim,
    "motion blur": _blurred,
    "covered mouth": _masked,
    "sunglasses": _in_sunglasses,
    "45 degrees of roll": _rolled,
}
