"""Which target a head faces."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, ZERO, Quaternion, Transform, Vector
from headpose_ros.geometry.shapes import AWAY, CAMERA, Direction, Sphere, Target

# A ray faces a target when it misses by less than this many deviations.
DEVIATIONS = 2.0


_THE_CAMERA = Sphere(CAMERA, ZERO, 0.0)


def faced_target(
    targets: Iterable[Target],
    frames: Mapping[str, Transform],
    origin: Vector,
    direction: Vector,
    deviation: float,
    distance_deviation: float,
    mount: Quaternion = IDENTITY,
) -> tuple[str, dict[str, float]]:
    """The target that a ray misses least (the nearest, of those that it hits), and all scores.

    Targets whose frame is not in `frames` are skipped. `deviation` is the ray's, in radians.
    `distance_deviation` is its origin's, in metres along the line of sight.
    """
    best, least, scores = AWAY, (DEVIATIONS, 0.0), {}
    for target in (*targets, _THE_CAMERA):
        if isinstance(target, Direction):
            miss, distance = target.miss(origin, _upright(direction, mount))
        elif not target.frame:
            miss, distance = target.miss(origin, direction)
        elif target.frame in frames:
            to_own = frames[target.frame].inverse()
            own_direction = rotations.rotate(to_own.rotation, direction)
            miss, distance = target.miss(to_own.apply(origin), own_direction)
        else:
            continue
        # A wrong distance moves the ray sideways as far as it crosses the line of sight.
        crossing = math.hypot(*rotations.cross(rotations.unit(origin), direction))
        drift = (
            0.0 if target is _THE_CAMERA else math.atan2(distance_deviation * crossing, distance)
        )
        miss /= math.hypot(deviation, drift)
        scores[target.name] = math.exp(-miss * miss / 2)
        if (miss, distance) < least:
            best, least = target.name, (miss, distance)
    scores[AWAY] = 1 - max(scores.values())
    return best, scores


def encloses_camera(
    target: Target, frames: Mapping[str, Transform], eye: Vector, mount: Quaternion
) -> bool:
    """A zone does so for an eye from which the camera lies in that direction."""
    if isinstance(target, Direction):
        miss, _ = target.miss(eye, _upright(rotations.scale(eye, -1.0), mount))
        return miss == 0
    if not target.frame:
        return target.encloses(ZERO)
    return target.frame in frames and target.encloses(frames[target.frame].inverse().translation)


def _upright(direction: Vector, mount: Quaternion) -> Vector:
    return rotations.rotate(rotations.inverse(mount), direction)
