"""Which target a look falls on."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, ZERO, Quaternion, Transform, Vector
from headpose_ros.geometry.shapes import AWAY, CAMERA, Direction, Sphere, Target, person_name

# A ray faces a target when it misses by less than this many deviations.
DEVIATIONS = 2.0
# In deviations, the start that the last frame's target has on the others, so that none flickers.
STICKINESS = 0.4
# And the start that all others have on a person, who often merely stands near the line to them.
PERSON_HANDICAP = 0.5
FACE_RADIUS = 0.06


class Ray(NamedTuple):
    """In the optical frame."""

    origin: Vector
    direction: Vector
    # Of the direction, in radians.
    deviation: float
    # Of the origin, in metres along the line of sight.
    distance_deviation: float


def faced_target(
    ray: Ray,
    targets: Iterable[Target],
    frames: Mapping[str, Transform],
    *,
    mount: Quaternion = IDENTITY,
    person: Sphere | None = None,
    last: str = "",
) -> tuple[str, dict[str, float]]:
    """The target that a ray misses least (the nearest, of those that it hits), and all scores.

    Targets whose frame is not in `frames` are skipped. `person` is another whom it may look at.
    """
    misses = {}
    for target in targets:
        if not target.frame or target.frame in frames:
            misses[target.name] = _miss(ray, target, frames, mount)
    if person and person.name not in misses:
        # Their distance is as unsure as that of the one who looks.
        doubled = ray._replace(distance_deviation=ray.distance_deviation * math.sqrt(2))
        miss, distance = _miss(doubled, person, frames, mount)
        misses[person.name] = math.hypot(miss, PERSON_HANDICAP), distance
    to_camera = math.pi - rotations.angle_between(ray.direction, ray.origin)
    misses[CAMERA] = to_camera / ray.deviation, math.hypot(*ray.origin)

    best, least, scores = AWAY, (DEVIATIONS, 0.0), {}
    for name, (miss, distance) in misses.items():
        scores[name] = math.exp(-miss * miss / 2)
        if name == last and miss:
            # A target that is hit still beats one that is only nearly so.
            miss = max(miss - STICKINESS, 1e-9)
        if (miss, distance) < least:
            best, least = name, (miss, distance)
    scores[AWAY] = 1 - max(scores.values())
    return best, scores


def _miss(
    ray: Ray, target: Target, frames: Mapping[str, Transform], mount: Quaternion
) -> tuple[float, float]:
    """In deviations; and how far away the target is."""
    origin, direction = ray.origin, ray.direction
    # A wrong distance moves the ray sideways as far as it crosses the line of sight.
    crossing = math.hypot(*rotations.cross(rotations.unit(origin), direction))
    if isinstance(target, Direction):
        direction = _upright(direction, mount)
    elif target.frame:
        to_own = frames[target.frame].inverse()
        origin, direction = to_own.apply(origin), rotations.rotate(to_own.rotation, direction)
    miss, distance = target.miss(origin, direction)
    drift = math.atan2(ray.distance_deviation * crossing, distance)
    return miss / math.hypot(ray.deviation, drift), distance


def people_ahead(by_id: Mapping[int, Ray]) -> list[Sphere | None]:
    """For each person's ray, the other person who is most nearly along it."""
    if len(by_id) < 2:
        return [None] * len(by_id)
    names, rays = list(map(person_name, by_id)), list(by_id.values())
    # As arrays, since a crowd has thousands of pairs.
    origins, directions = np.array([ray[:2] for ray in rays]).transpose(1, 0, 2)
    offsets = origins - origins[:, None]
    cosines = (offsets @ directions[..., None])[..., 0] / (np.linalg.norm(offsets, axis=2) + 1e-9)
    np.fill_diagonal(cosines, -2)
    nearest = cosines.argmax(axis=1).tolist()
    return [Sphere(names[other], rays[other].origin, FACE_RADIUS) for other in nearest]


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
