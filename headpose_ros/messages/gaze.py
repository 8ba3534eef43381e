"""The gaze as a pose: at the eye point, with x along it. With no gaze, it is the head's pose."""

from __future__ import annotations

import math

import numpy as np

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import FORWARD, IDENTITY, Quaternion
from headpose_ros.tracking.head import Head

OPEN, CLOSED, UNSEEN = "open", "closed", "unseen"


def eye_class(head: Head) -> str:
    if head.eyes_open is None:
        return UNSEEN
    return CLOSED if head.eyes_shut else OPEN


def gaze_in_face(head: Head) -> Quaternion:
    """The least turn from the nose to the gaze, in the face frame."""
    if head.gaze is None:
        return IDENTITY
    gaze = rotations.rotate(rotations.inverse(head.orientation.tolist()), head.gaze.tolist())
    axis = rotations.unit(rotations.cross(FORWARD, gaze))
    angle = rotations.angle_between(FORWARD, gaze)
    return rotations.from_rotation_vector(rotations.scale(axis, angle))


def gaze_orientation(head: Head) -> Quaternion:
    return rotations.multiply(head.orientation.tolist(), gaze_in_face(head))


def gaze_covariance(head: Head, stray_degrees: float) -> np.ndarray:
    """6x6, as the head's. `stray_degrees` is how far eyes that cannot be read may be turned."""
    covariance = head.covariance.copy()
    if head.gaze is None or head.gaze_deviation is None:
        nose = rotations.rotate(head.orientation.tolist(), FORWARD)
        covariance[3:, 3:] += math.radians(stray_degrees) ** 2 * (np.eye(3) - np.outer(nose, nose))
        return covariance
    # About the gaze itself, the frame only follows the head.
    along = np.outer(head.gaze, head.gaze)
    roll_variance = head.gaze @ head.covariance[3:, 3:] @ head.gaze
    covariance[3:, 3:] = head.gaze_deviation**2 * (np.eye(3) - along) + roll_variance * along
    covariance[:3, 3:] = covariance[3:, :3] = 0.0
    return covariance
