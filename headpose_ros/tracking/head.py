"""The tracker's answer for one person in one frame."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from headpose_ros.geometry import rotations
from headpose_ros.geometry.shapes import angles_of

SHUT_BELOW = 0.5


def user_angles(orientation: rotations.Quaternion, rotation: int = 0) -> tuple[float, float, float]:
    """Against the camera as it would be if it were turned upright by `rotation` degrees."""
    upright = rotations.multiply(rotations.about_z(math.radians(rotation)), orientation)
    relative = rotations.multiply(rotations.inverse(rotations.FRONTAL), upright)
    yaw, pitch, roll = map(math.degrees, rotations.to_euler(relative))
    return yaw, pitch, roll


@dataclass(slots=True, eq=False)
class Head:
    """The REP-155 face frame in the camera's optical frame.

    Its origin is between the eyes, with x out of the face, y to the person's left and z up.
    """

    id: int
    # x0, y0, x1, y1 in the input's pixels.
    box: tuple[float, float, float, float]
    # In metres.
    position: np.ndarray
    # x, y, z, w.
    orientation: np.ndarray
    # 6x6: position, then rotation about the camera's fixed axes.
    covariance: np.ndarray
    confidence: float
    attention: str
    attention_scores: dict[str, float]
    target: str
    target_score: float
    # The tracker's setting: degrees clockwise that would turn the image upright.
    rotation: int = 0
    # Past 112.5 degrees of yaw against the line of sight, so that the face does not show.
    turned_away: bool = False
    # A unit vector. None while the eyes are shut or cannot be seen.
    gaze: np.ndarray | None = None
    # Of `gaze`, about each axis across it, in radians.
    gaze_deviation: float | None = None
    # 0 to 1, under 0.5 being shut. None while the eyes cannot be seen.
    eyes_open: float | None = None
    # The target in this very frame, before `target_hold` steadies it. Empty stands for `target`.
    target_now: str = ""
    # Whether that is a target which encloses the camera, such as the robot that carries it.
    target_has_camera: bool = False

    @property
    def angles(self) -> tuple[float, float, float]:
        """Yaw, pitch and roll in degrees. Yaw + is the person's own left; pitch + is down."""
        return user_angles(self.orientation.tolist(), self.rotation)

    @property
    def gaze_angles(self) -> tuple[float, float] | None:
        """The gaze's yaw and pitch in degrees, with the signs of `angles`."""
        if self.gaze is None:
            return None
        upright = rotations.about_z(math.radians(self.rotation))
        return angles_of(rotations.rotate(upright, self.gaze.tolist()))

    @property
    def eyes_shut(self) -> bool:
        """False too while the eyes cannot be seen."""
        return self.eyes_open is not None and self.eyes_open < SHUT_BELOW

    def as_dict(self) -> dict[str, Any]:
        """The fields as plain lists and numbers, ready for JSON."""
        fields = {name: getattr(self, name) for name in self.__slots__}
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in fields.items()}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Head:
        arrays: dict = {
            name: np.array(fields[name])
            for name in ("position", "orientation", "covariance", "gaze")
            if fields.get(name) is not None
        }
        arrays["box"] = tuple(fields["box"])
        return cls(**fields | arrays)
