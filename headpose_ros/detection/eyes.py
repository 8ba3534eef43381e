"""Where a face's eyes look, and whether they are open."""

from __future__ import annotations

from typing import NamedTuple

from headpose_ros.geometry.rotations import Vector

ROLE = "eyes"


class Eyes(NamedTuple):
    """`Sighting.readings[ROLE]`, which is None or absent for eyes that cannot be seen."""

    # A unit vector in the optical frame. It means nothing while the eyes are shut.
    gaze: Vector
    # Of the gaze, about each axis across it, in radians.
    deviation: float
    # 0 to 1, under 0.5 being shut.
    openness: float
