"""Named things that a head can face, and which of them it does."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, ZERO, Quaternion, Transform, Vector

CAMERA, AWAY, NONE = "camera", "away", "none"
# A ray faces a target when it misses by less than this many deviations.
DEVIATIONS = 2.0


@dataclass(frozen=True)
class Sphere:
    """In metres, in the tf frame `frame`; an empty one is the camera's optical frame."""

    name: str
    position: Vector
    radius: float
    frame: str = ""

    def miss(self, origin: Vector, direction: Vector) -> tuple[float, float]:
        """The angle by which a ray misses (zero for a hit), and how far away the target is."""
        offset = rotations.add(self.position, origin, -1.0)
        distance = math.hypot(*offset)
        reach = math.asin(self.radius / distance) if distance > self.radius else math.pi / 2
        return max(rotations.angle_between(direction, offset) - reach, 0.0), distance


@dataclass(frozen=True)
class Rectangle:
    """`size` runs along the x and y axes of `orientation`. Either side of it counts."""

    name: str
    position: Vector
    size: tuple[float, float]
    orientation: Quaternion = IDENTITY
    frame: str = ""

    def miss(self, origin: Vector, direction: Vector) -> tuple[float, float]:
        to_own = Transform(self.position, self.orientation).inverse()
        origin, direction = to_own.apply(origin), rotations.rotate(to_own.rotation, direction)
        x, y = self.size[0] / 2, self.size[1] / 2
        if origin[2] * direction[2] < 0:
            distance = -origin[2] / direction[2]
            hit = rotations.add(origin, direction, distance)
            if abs(hit[0]) <= x and abs(hit[1]) <= y:
                return 0.0, distance
        outline = ((-x, -y, 0.0), (x, -y, 0.0), (x, y, 0.0), (-x, y, 0.0))
        corners = [rotations.add(corner, origin, -1.0) for corner in outline]
        edges = zip(corners, corners[1:] + corners[:1])
        return min(_angle_to_edge(direction, *edge) for edge in edges), math.hypot(*origin)


def _angle_to_edge(direction: Vector, start: Vector, end: Vector) -> float:
    normal = rotations.unit(rotations.cross(start, end))
    after_start = rotations.dot(rotations.cross(start, direction), normal) > 0
    if after_start and rotations.dot(rotations.cross(direction, end), normal) > 0:
        return math.asin(min(1.0, abs(rotations.dot(direction, normal))))
    return min(rotations.angle_between(direction, start), rotations.angle_between(direction, end))


Target = Sphere | Rectangle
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


@dataclass
class TargetChoice:
    """Leaves a target only once the head has been off it for a while."""

    name: str | None = None
    _left_at: float | None = None

    def update(self, faced: str, now: float, hold_seconds: float) -> str:
        if faced != self.name and self._left_at is None:
            self._left_at = now
        off_for = math.inf if self._left_at is None else now - self._left_at
        if self.name is None or off_for >= hold_seconds or faced == self.name:
            self.name, self._left_at = faced, None
        return self.name
