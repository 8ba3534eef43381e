"""Named things that a head can face, and by how much a ray misses each."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import ClassVar

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, Quaternion, Transform, Vector

# The names that are built in.
CAMERA, AWAY, NONE = "camera", "away", "none"
# A camera on a screen's rim, or just before it, is part of the screen. In metres.
RIM, STAND_OFF = 0.03, 0.1


def person_name(number: int) -> str:
    """The target name of the person with this `Head.id`."""
    return f"h{number}"


def is_person_name(name: str) -> bool:
    return re.fullmatch(r"h[1-9][0-9]*", name) is not None


def check_not_a_person(name: str) -> None:
    if is_person_name(name):
        raise HeadPoseError(f"'{name}' is how a person is named as a target. Choose another name.")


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

    def encloses(self, point: Vector) -> bool:
        return math.dist(point, self.position) <= self.radius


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

    def encloses(self, point: Vector) -> bool:
        x, y, z = map(abs, Transform(self.position, self.orientation).inverse().apply(point))
        return x <= self.size[0] / 2 + RIM and y <= self.size[1] / 2 + RIM and z <= STAND_OFF


@dataclass(frozen=True)
class Direction:
    """A zone of yaw and pitch, wherever the head is. In degrees, as `Head.angles` are.

    `spread` is how far it reaches to each side of `angles`.
    """

    name: str
    angles: tuple[float, float]
    spread: tuple[float, float]
    # It is always against the camera.
    frame: ClassVar[str] = ""

    def __post_init__(self) -> None:
        check_not_a_person(self.name)
        (yaw, pitch), (wide, high) = self.angles, self.spread
        if not (abs(yaw) <= 180 and abs(pitch) <= 90):
            raise HeadPoseError(
                f"targets.{self.name}.angles is {list(self.angles)}. "
                "Give degrees: a yaw from -180 to 180, and a pitch from -90 to 90."
            )
        if not (0 <= wide <= 180 and 0 <= high <= 90):
            raise HeadPoseError(
                f"targets.{self.name}.spread is {list(self.spread)}. "
                "Give half-widths in degrees: 0 to 180 of yaw, and 0 to 90 of pitch."
            )

    def miss(self, origin: Vector, direction: Vector) -> tuple[float, float]:
        """`direction` is in the upright camera's frame. The zone lies behind all other things."""
        yaw, pitch = angles_of(direction)
        aside = max(abs(math.remainder(yaw - self.angles[0], 360)) - self.spread[0], 0.0)
        above = max(abs(pitch - self.angles[1]) - self.spread[1], 0.0)
        return math.radians(math.hypot(aside * math.cos(math.radians(pitch)), above)), math.inf


def angles_of(direction: Vector) -> tuple[float, float]:
    """Yaw and pitch in degrees, of a look along `direction` in an upright optical frame."""
    x, y, z = direction
    return math.degrees(math.atan2(x, -z)), math.degrees(math.atan2(y, math.hypot(x, z)))


def direction_of(yaw: float, pitch: float) -> Vector:
    """The unit vector that `angles_of` takes to these."""
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    return math.sin(yaw) * math.cos(pitch), math.sin(pitch), -math.cos(yaw) * math.cos(pitch)


def _angle_to_edge(direction: Vector, start: Vector, end: Vector) -> float:
    normal = rotations.unit(rotations.cross(start, end))
    after_start = rotations.dot(rotations.cross(start, direction), normal) > 0
    if after_start and rotations.dot(rotations.cross(direction, end), normal) > 0:
        return math.asin(min(1.0, abs(rotations.dot(direction, normal))))
    return min(rotations.angle_between(direction, start), rotations.angle_between(direction, end))


Target = Sphere | Rectangle | Direction
