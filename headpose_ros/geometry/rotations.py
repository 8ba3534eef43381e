"""Vectors, unit quaternions (xyzw) and rigid transforms, as plain tuples.

A frame needs a few dozen of these operations for each head. On floats each takes a fraction of a
microsecond; as NumPy or SciPy calls, together they would cost as much as the network.
"""

from __future__ import annotations

from math import asin, atan2, cos, hypot, sin, sqrt
from typing import NamedTuple

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

ZERO: Vector = (0.0, 0.0, 0.0)
FORWARD: Vector = (1.0, 0.0, 0.0)
IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)
# The face frame of someone who faces the camera squarely, in the optical frame.
FRONTAL: Quaternion = (0.5, 0.5, -0.5, 0.5)


def add(a: Vector, b: Vector, factor: float = 1.0) -> Vector:
    """a + factor x b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


def lerp(a: Vector, b: Vector, share: float) -> Vector:
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2])


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def unit(a: Vector) -> Vector:
    x, y, z = a
    length = hypot(x, y, z) or 1.0
    return x / length, y / length, z / length


def angle_between(a: Vector, b: Vector) -> float:
    (ax, ay, az), (bx, by, bz) = a, b
    sine = hypot(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
    return atan2(sine, ax * bx + ay * by + az * bz)


def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def inverse(q: Quaternion) -> Quaternion:
    return -q[0], -q[1], -q[2], q[3]


def rotate(q: Quaternion, v: Vector) -> Vector:
    x, y, z, w = q
    vx, vy, vz = v
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return (
        vx + w * tx + y * tz - z * ty,
        vy + w * ty + z * tx - x * tz,
        vz + w * tz + x * ty - y * tx,
    )


def axes(q: Quaternion) -> tuple[Vector, Vector, Vector]:
    """Where the x, y and z axes end up: the columns of the rotation matrix."""
    x, y, z, w = q
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
    )


def from_axes(x: Vector, y: Vector, z: Vector) -> Quaternion:
    """Starts from the largest component, so that no rotation loses precision."""
    trace = x[0] + y[1] + z[2]
    largest = max(trace, x[0], y[1], z[2])
    if largest == trace:
        q = y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + trace
    elif largest == x[0]:
        q = 1 + 2 * x[0] - trace, x[1] + y[0], x[2] + z[0], y[2] - z[1]
    elif largest == y[1]:
        q = x[1] + y[0], 1 + 2 * y[1] - trace, y[2] + z[1], z[0] - x[2]
    else:
        q = x[2] + z[0], y[2] + z[1], 1 + 2 * z[2] - trace, x[1] - y[0]
    norm = hypot(*q) or 1.0
    return q[0] / norm, q[1] / norm, q[2] / norm, q[3] / norm


def from_rotation_vector(v: Vector) -> Quaternion:
    angle = hypot(*v)
    factor = sin(angle / 2) / angle if angle else 0.0
    return v[0] * factor, v[1] * factor, v[2] * factor, cos(angle / 2)


def difference(start: Quaternion, end: Quaternion) -> Vector:
    """The shortest rotation vector, about fixed axes, that takes `start` to `end`."""
    x, y, z, w = multiply(end, inverse(start))
    sine = sqrt(x * x + y * y + z * z)
    factor = 2 * atan2(sine, abs(w)) / sine if sine else 0.0
    if w < 0:
        factor = -factor
    return x * factor, y * factor, z * factor


def turned(q: Quaternion, by: Vector, share: float = 1.0) -> Quaternion:
    return multiply(from_rotation_vector(scale(by, share)), q)


def about_z(angle: float) -> Quaternion:
    return 0.0, 0.0, sin(angle / 2), cos(angle / 2)


def from_euler(yaw: float, pitch: float, roll: float) -> Quaternion:
    """REP-103: about z, then the new y, then the new x, in radians."""
    level = multiply(about_z(yaw), from_rotation_vector((0.0, pitch, 0.0)))
    return multiply(level, from_rotation_vector((roll, 0.0, 0.0)))


def to_euler(q: Quaternion) -> Vector:
    x, y, z = axes(q)
    return atan2(x[1], x[0]), asin(max(-1.0, min(1.0, -x[2]))), atan2(y[2], z[2])


class Transform(NamedTuple):
    """The pose of one frame in another. It maps the first frame's points into the second."""

    translation: Vector = ZERO
    rotation: Quaternion = IDENTITY

    def apply(self, point: Vector) -> Vector:
        return add(self.translation, rotate(self.rotation, point))

    def inverse(self) -> Transform:
        back = inverse(self.rotation)
        return Transform(scale(rotate(back, self.translation), -1.0), back)

    def after(self, first: Transform) -> Transform:
        return Transform(self.apply(first.translation), multiply(self.rotation, first.rotation))
