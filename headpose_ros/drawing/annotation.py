"""Draws heads on a frame, for the node's image topic and for annotated videos."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from headpose_ros.drawing.pen import Ink, Pen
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
GAZE_COLOUR = (0, 255, 255)
_NOSE_LENGTH, _GAZE_LENGTH = 0.13, 0.18
# Points of the face frame in metres, with the colours (BGR) that RViz gives their axes.
_SIDE_AXES = (((0.0, 0.05, 0.0), (0, 200, 0)), ((0.0, 0.0, 0.05), (255, 90, 0)))
_EYES = ((0.0, 0.032, 0.0), (0.0, -0.032, 0.0))


def colour_of(track: int) -> tuple[int, int, int]:
    return _PALETTE[(track - 1) % len(_PALETTE)]


def axis_pixels(head: Head, camera: Camera, axis: rotations.Vector) -> tuple[int, int]:
    """Where a point of the face frame lies in the image."""
    pose = rotations.Transform(head.position.tolist(), head.orientation.tolist())
    u, v = camera.project(*pose.apply(axis))
    return round(min(max(u, -3e4), 3e4)), round(min(max(v, -3e4), 3e4))


def annotated(
    bgr: np.ndarray, heads: Sequence[Head], camera: Camera, names: Sequence[str] = ()
) -> np.ndarray:
    """A copy with each head's box, labels, axes and gaze."""
    image = np.array(bgr, order="C")
    draw(image, heads, camera, names=names)
    return image


def draw(
    image: np.ndarray,
    heads: Sequence[Head],
    camera: Camera,
    *,
    names: Sequence[str] = (),
    ink: Ink = lambda bgr: bgr,
    scale: float = 1.0,
) -> None:
    """In place. `names` are the heads' face ids, where those are not made of `Head.id`.

    `image` may be one plane of a frame, `scale` times its size. `ink` then gives each colour's
    value in that plane.
    """
    pen = Pen(image, ink, scale)
    for head, name in zip(heads, names or [f"h{head.id}" for head in heads]):
        x0, y0, x1, y1 = head.box
        colour, weight = colour_of(head.id)[::-1], max(1, round((y1 - y0) / 80))
        pen.box((x0, y0), (x1, y1), colour, weight)
        _draw_axes(pen, head, camera, weight)
        _draw_gaze(pen, head, camera, weight)
        side = max(image.shape[:2]) / scale
        size = max(0.35, side / 1400 if y1 - y0 > side / 8 else (y1 - y0) / 200)
        pen.label(f"{name} {head.attention} > {head.target}", (x0, y0), size, colour, above=True)
        yaw, pitch, roll = head.angles
        lids = " eyes shut" if head.eyes_shut else ""
        pen.label(f"{yaw:+.0f} {pitch:+.0f} {roll:+.0f}{lids}", (x0, y1), size, colour, above=False)


def _reach(head: Head, metres: float) -> float:
    """Close to the lens, perspective would make a long line swing wildly."""
    return min(metres, 0.3 * math.hypot(*head.position))


def _draw_axes(pen: Pen, head: Head, camera: Camera, weight: int) -> None:
    """The red arrow is where the nose points."""
    origin = axis_pixels(head, camera, rotations.ZERO)
    for axis, colour in _SIDE_AXES:
        pen.line(origin, axis_pixels(head, camera, axis), colour, weight)
    tip = axis_pixels(head, camera, (_reach(head, _NOSE_LENGTH), 0.0, 0.0))
    pen.arrow(origin, tip, (0, 0, 255), weight + 1)


def _draw_gaze(pen: Pen, head: Head, camera: Camera, weight: int) -> None:
    """A ray from each eye, with a ring at its end. A look into the lens rings the eyes."""
    if head.gaze is None:
        return
    own_gaze = rotations.rotate(rotations.inverse(head.orientation.tolist()), head.gaze.tolist())
    colour = GAZE_COLOUR[::-1]
    for eye in _EYES:
        tip = axis_pixels(head, camera, rotations.add(eye, own_gaze, _reach(head, _GAZE_LENGTH)))
        pen.line(axis_pixels(head, camera, eye), tip, colour, weight)
        pen.ring(tip, 4 * weight + 1, colour, weight)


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


def at_most(image: np.ndarray, side: int) -> np.ndarray:
    """Scaled down, if need be, so that neither side is longer."""
    scale = side / max(image.shape)
    if scale >= 1:
        return image
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
