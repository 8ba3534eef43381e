"""Makes a zone of where someone looked for a moment."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.shapes import Direction, check_not_a_person
from headpose_ros.settings.parameter_file import check_target_name
from headpose_ros.tracking.head import Head

LEAST_FRAMES = 3
# In degrees. Even a fixed stare is read a little differently the next time.
LEAST_SPREAD, MOST_SPREAD = 5.0, 60.0
# The share of frames that the zone takes in at each side. The rest are stray glances.
TAKEN_IN = 0.9


def check_zone_name(name: str) -> None:
    check_target_name(name)
    check_not_a_person(name)
    if not re.fullmatch(r"[\w-]+", name):
        raise HeadPoseError(f"'{name}' cannot name a target. Use letters, digits, _ and -.")


def taught_direction(name: str, heads: Sequence[Head]) -> Direction:
    """The zone that one person looked at, given their head in each frame of a second or two.

    It follows the eyes if most frames show them, as targets do, and otherwise the head.
    """
    awake = [head for head in heads if not head.eyes_shut]
    gazes = [angles for head in awake if (angles := head.gaze_angles)]
    if 2 * len(gazes) >= len(awake):
        return direction_around(name, gazes)
    return direction_around(name, [head.angles[:2] for head in awake])


def direction_around(name: str, looks: Sequence[tuple[float, float]]) -> Direction:
    """The zone of these yaws and pitches, in degrees. Looking over a wide thing widens it."""
    check_zone_name(name)
    if len(looks) < LEAST_FRAMES:
        raise HeadPoseError(
            f"Only {len(looks)} frames showed someone looking, which is too few to teach "
            f"'{name}'. Keep the face in view with the eyes open, and try again."
        )
    angles = np.array(looks, float)
    # Yaws are taken about their mean on the circle, so that a zone may lie across 180.
    mean_yaw = np.angle(np.exp(1j * np.radians(angles[:, 0])).sum(), deg=True)
    angles[:, 0] = mean_yaw + _wrapped(angles[:, 0] - mean_yaw)
    low, high = np.quantile(angles, [1 - TAKEN_IN, TAKEN_IN], axis=0)
    yaw, pitch = (low + high) / 2
    wide, tall = np.clip((high - low) / 2, LEAST_SPREAD, MOST_SPREAD).round(1).tolist()
    return Direction(name, (round(float(_wrapped(yaw)), 1), round(float(pitch), 1)), (wide, tall))


def _wrapped(degrees: np.ndarray) -> np.ndarray:
    return (degrees + 180) % 360 - 180
