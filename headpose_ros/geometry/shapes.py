"""Named things that a head can face, and by how much a ray misses each."""

from __future__ import annotations

import math
from dataclasses import dataclass

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, Quaternion, Transform, Vector

# The names that are built in.
CAMERA, AWAY, NONE = "camera", "away", "none"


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
