"""Where a sighting is, in pixels and in metres, and how sure that is."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from headpose_ros.detection.sighting import Sighting, face_box
from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Vector
from headpose_ros.imaging.frame import Bounds
from headpose_ros.settings.parameters import TrackerSettings

# Depth is not believed when it differs from what a head's size says by more than this factor.
MOST_DEPTH_RATIO, MOST_DEPTH_RATIO_OF_A_GUESSED_LENS = 3.5, 8.0
# Relative deviations. Adults' eye spans differ by 6%.
SPAN_DEVIATION = 0.06
DEPTH_DEVIATION = 0.02
# Of a focal length that was guessed from a field of view.
FOCAL_DEVIATION = 0.2
# Of the skin's distance from the eye point, in metres.
SURFACE_DEVIATION = 0.015
# How far the back of the head is from the eye point, in eye spans.
SKULL_SPANS = 2.6


class Placement(NamedTuple):
    box: Bounds
    # Metres between this person's pupils, if a depth image showed it.
    eye_span: float | None = None
    # Why the depth image was not believed.
    doubt: str = ""


def place(
    sighting: Sighting, camera: Camera, depth: np.ndarray | None, settings: TrackerSettings
) -> Placement:
    box = face_box(sighting, camera, settings.sideways)
    z = None if depth is None else measured_depth(depth, box, camera)
    surface = sighting.eye[2] - _skull(sighting)
    if z is None or surface <= 0:
        return Placement(box)
    eye_span = z / surface
    most = MOST_DEPTH_RATIO if camera.calibrated else MOST_DEPTH_RATIO_OF_A_GUESSED_LENS
    if 1 / most < eye_span / settings.eye_span < most:
        return Placement(box, eye_span)
    return Placement(
        box,
        doubt=f"The depth image puts a head at {z:.2f} m, where its size says "
        f"{surface * settings.eye_span:.2f} m, so it is not used. Check its alignment, and "
        "its unit: 16UC1 is millimetres and 32FC1 metres.",
    )


def _skull(sighting: Sighting) -> float:
    """How many eye spans of the head lie between the camera and the eye point, past a profile."""
    return SKULL_SPANS * max(-math.cos(sighting.facing), 0.0)


def check_depth(depth: np.ndarray) -> None:
    if depth.ndim != 2 or not depth.size or depth.dtype.str[1:] not in ("u2", "f4", "f8"):
        raise HeadPoseError(
            f"The depth image is {depth.dtype} of shape {depth.shape}. "
            "Give height x width, in millimetres as uint16 or in metres as floats."
        )


def measured_depth(depth: np.ndarray, box: Bounds, camera: Camera) -> float | None:
    """The face's z in metres, or None where the depth image has only holes."""
    x0, y0, x1, y1 = box
    across, down = depth.shape[1] / camera.width, depth.shape[0] / camera.height
    columns = np.linspace(0.75 * x0 + 0.25 * x1, 0.25 * x0 + 0.75 * x1, 12) * across
    rows = np.linspace(0.75 * y0 + 0.25 * y1, 0.25 * y0 + 0.75 * y1, 12) * down
    samples = depth[rows.astype(int)[:, None], columns.astype(int)]
    valid = np.sort(samples[np.isfinite(samples) & (samples > 0)])
    if len(valid) < samples.size // 10:
        return None
    # A little nearer than the median, since what is not face is mostly the wall behind it.
    return float(valid[int(0.4 * len(valid))]) * (0.001 if depth.dtype.kind == "u" else 1.0)


def distance_deviation(sighting: Sighting, distance: float, measured: bool) -> float:
    if measured:
        return math.hypot(distance * DEPTH_DEVIATION, SURFACE_DEVIATION * (1 + _skull(sighting)))
    return distance * math.hypot(SPAN_DEVIATION, sighting.eye_deviation[2])


def covariance(sighting: Sighting, position: Vector, camera: Camera, measured: bool) -> np.ndarray:
    """Position, then rotation about the camera's fixed axes."""
    x, y, z = position
    distance = math.hypot(x, y, z)
    along = distance_deviation(sighting, distance, measured) / distance
    (rx, ry, rz), (dx, dy, dz), (ax, ay, az) = rotations.axes(sighting.view.rotation)
    across, down, _ = rotations.scale(sighting.eye_deviation, distance / math.hypot(*sighting.eye))
    pitch, yaw, roll = sighting.deviation
    # Each six numbers are an independent error of one deviation. NumPy reads a flat list quickest.
    errors = [
        *(along * x, along * y, along * z, 0.0, 0.0, 0.0),
        *(across * rx, across * ry, across * rz, 0.0, 0.0, 0.0),
        *(down * dx, down * dy, down * dz, 0.0, 0.0, 0.0),
        *(0.0, 0.0, 0.0, pitch * rx, pitch * ry, pitch * rz),
        *(0.0, 0.0, 0.0, yaw * dx, yaw * dy, yaw * dz),
        *(0.0, 0.0, 0.0, roll * ax, roll * ay, roll * az),
    ]
    if not camera.calibrated:
        # A longer lens than was guessed: the head is farther, or with depth, nearer the axis.
        errors += rotations.scale((-x, -y, 0.0) if measured else (0.0, 0.0, z), FOCAL_DEVIATION)
        errors += rotations.scale((y * z, -x * z, 0.0), FOCAL_DEVIATION / distance**2)
    table = np.array(errors).reshape(-1, 6)
    return table.T.dot(table)
