"""Which target a head faces."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import ZERO, Transform, Vector
from headpose_ros.geometry.shapes import AWAY, CAMERA, Sphere, Target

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
) -> tuple[str, dict[str, float]]:
    """The target that a ray misses least (the nearest, of those that it hits), and all scores.

    Targets whose frame is not in `frames` are skipped. `deviation` is the ray's, in radians.
    `distance_deviation` is its origin's, in metres along the line of sight.
    """
    best, least, scores = AWAY, (DEVIATIONS, 0.0), {}
    for target in (*targets, _THE_CAMERA):
        if not target.frame:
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
