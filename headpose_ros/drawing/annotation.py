"""Draws heads on a frame, for the node's image topic and for annotated videos."""

from __future__ import annotations

import math
from collections.abc import Iterable

import cv2
import numpy as np

from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.tracking.head import Head

# RGB, told apart with any common kind of colour blindness (Okabe and Ito).
_PALETTE = (
    (86, 180, 233),
    (230, 159, 0),
    (0, 200, 145),
    (240, 228, 66),
    (204, 121, 167),
    (213, 94, 0),
)
_NOSE_LENGTH = 0.13
# Points of the face frame in metres, with the colours (BGR) that RViz gives their axes.
_SIDE_AXES = (((0.0, 0.05, 0.0), (0, 200, 0)), ((0.0, 0.0, 0.05), (255, 90, 0)))
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_of(track: int) -> tuple[int, int, int]:
    return _PALETTE[(track - 1) % len(_PALETTE)]


def axis_pixels(head: Head, camera: Camera, axis: rotations.Vector) -> tuple[int, int]:
    """Where a point of the face frame lies in the image."""
    pose = rotations.Transform(head.position.tolist(), head.orientation.tolist())
    u, v = camera.project(*pose.apply(axis))
    return round(min(max(u, -3e4), 3e4)), round(min(max(v, -3e4), 3e4))


def annotated(bgr: np.ndarray, heads: Iterable[Head], camera: Camera) -> np.ndarray:
    """A copy with each head's box, label and axes. The red arrow is where the nose points."""
    image = np.array(bgr, order="C")
    for head in heads:
        x0, y0, x1, y1 = map(round, head.box)
        colour, weight = colour_of(head.id)[::-1], max(1, round((y1 - y0) / 80))
        cv2.rectangle(image, (x0, y0), (x1, y1), colour, weight)
        origin = axis_pixels(head, camera, rotations.ZERO)
        for axis, axis_colour in _SIDE_AXES:
            tip = axis_pixels(head, camera, axis)
            cv2.line(image, origin, tip, axis_colour, weight, cv2.LINE_AA)
        # Close to the lens, perspective would make a long arrow swing wildly.
        length = min(_NOSE_LENGTH, 0.3 * math.hypot(*head.position))
        tip = axis_pixels(head, camera, (length, 0.0, 0.0))
        cv2.arrowedLine(image, origin, tip, (0, 0, 255), weight + 1, cv2.LINE_AA, 0, 0.2)
        yaw, pitch, roll = head.angles
        size = max(
            0.35, max(image.shape) / 1400 if y1 - y0 > max(image.shape) / 8 else (y1 - y0) / 200
        )
        _label(
            image, f"{head.id} {head.attention} > {head.target}", x0, y0, size, colour, above=True
        )
        _label(image, f"{yaw:+.0f} {pitch:+.0f} {roll:+.0f}", x0, y1, size, colour, above=False)
    return image


def _label(
    image: np.ndarray, text: str, x: int, y: int, size: float, colour: tuple, above: bool
) -> None:
    weight = max(1, round(size * 1.5))
    (width, height), descent = cv2.getTextSize(text, _FONT, size, weight)
    tall = height + descent + 2
    x = max(0, min(x, image.shape[1] - width - 4))
    top = max(0, min(y - tall if above else y, image.shape[0] - tall))
    cv2.rectangle(image, (x, top), (x + width + 4, top + tall), colour, cv2.FILLED)
    cv2.putText(image, text, (x + 2, top + height + 1), _FONT, size, (0, 0, 0), weight, cv2.LINE_AA)


def fitted(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Scaled to fit `size`, with black bars."""
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    width, height = (max(1, round(side * scale)) for side in image.shape[1::-1])
    top, left = (size[1] - height) // 2, (size[0] - width) // 2
    canvas = np.zeros((size[1], size[0], 3), np.uint8)
    canvas[top : top + height, left : left + width] = cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA
    )
    return canvas
