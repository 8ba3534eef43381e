"""One head as it is measured in one frame."""

from __future__ import annotations

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from headpose_ros.detection.framing import BOX_SPANS, BOX_WIDTH_SPANS
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Quaternion, Vector
from headpose_ros.imaging.frame import Bounds
from headpose_ros.imaging.view import View

# A head that is turned this far is known by its skull, and not by a face.
SKULL_ONLY = math.radians(100)
# In eye spans: from the eye point back to the skull's middle, and the least between two skulls.
SKULL_BEHIND, SKULL_WIDTH = 1.1, 2.2


class Sighting(NamedTuple):
    """Points are in the optical frame, in eye spans."""

    view: View
    orientation: Quaternion
    eye: Vector
    # Radians between the nose and the way to the camera.
    facing: float
    # Where the ideal crop is centred, and how far it would be rolled.
    centre: Vector
    roll: float
    # The same centre, as a unit vector and a length.
    direction: Vector
    distance: float
    # How far `view` was from that crop, in crop sides.
    misfit: float
    # The log odds that this is a face; from the head network, that it is a head.
    face_logit: float
    # Of the rotation about the view's axes, in radians.
    deviation: Vector
    # Of the eye point: along the view's first two axes in eye spans, and as a share of its depth.
    eye_deviation: Vector
    class_logits: tuple[float, ...]
    # What the detector adds to `face_logit`. None for a head that was followed without it.
    detector_evidence: float | None = None
    # What each per-head network said, by its role.
    readings: Mapping[str, Any] = MappingProxyType({})

    @property
    def evidence(self) -> float:
        return self.face_logit + (self.detector_evidence or 0.0)

    @property
    def has_face(self) -> bool:
        return self.facing < SKULL_ONLY

    def overlaps(self, other: Sighting) -> bool:
        """True when both are the same head, or one is only a part of the other."""
        near, far = self.distance, other.distance
        if near > far:
            near, far = far, near
        if far < 1.5 * near and not (self.has_face and other.has_face):
            # The hair of a head in profile looks like the back of another.
            return math.dist(self._skull_direction(), other._skull_direction()) * near < SKULL_WIDTH
        # Heads of one size may overlap, but a much smaller one inside a head would be hidden.
        return math.dist(self.direction, other.direction) * near < (1.5 if far > 2 * near else 1.0)

    def _skull_direction(self) -> Vector:
        to_middle = rotations.rotate(self.orientation, (-SKULL_BEHIND, 0.0, 0.0))
        return rotations.unit(rotations.add(self.eye, to_middle))

    def covers(self, direction: Vector) -> bool:
        return math.dist(self.direction, direction) * self.distance < 1

    def is_visible(self, camera: Camera) -> bool:
        """The edge's repeated pixels can look like a face, so part of the head must be inside."""
        u, v = camera.project(*self.centre)
        margin = 0.5 * camera.fx / self.distance
        return -margin < u < camera.width + margin and -margin < v < camera.height + margin


def distinct(sightings: list[Sighting], known: list[Sighting]) -> list[Sighting]:
    """Drops each sighting that shows the same head as a known or a surer one."""
    kept = list(known)
    for sighting in sorted(sightings, key=lambda sighting: -sighting.evidence):
        if not any(map(sighting.overlaps, kept)):
            kept.append(sighting)
    return kept[len(known) :]


def newcomers(sightings: list[Sighting], known: list[Sighting]) -> list[Sighting]:
    """As `distinct`, but a face is never dropped for a skull, which may be its own hair."""
    faces = distinct([s for s in sightings if s.has_face], [s for s in known if s.has_face])
    return faces + distinct([s for s in sightings if not s.has_face], known + faces)


def face_box(sighting: Sighting, camera: Camera, sideways: bool) -> Bounds:
    """Within the frame. `sideways` is for a camera mounted on its side."""
    x, y, z = sighting.centre
    half_x, half_y = BOX_WIDTH_SPANS / 2, BOX_SPANS / 2
    if sideways:
        half_x, half_y = half_y, half_x
    # Off the axis, a head's outline is wider than a plane through it that faces the sensor.
    reach_x, reach_y = half_x / math.hypot(x, z), half_y / math.hypot(y, z)
    x0, _ = camera.project(x - z * reach_x, y, z + x * reach_x)
    x1, _ = camera.project(x + z * reach_x, y, z - x * reach_x)
    _, y0 = camera.project(x, y - z * reach_y, z + y * reach_y)
    _, y1 = camera.project(x, y + z * reach_y, z - y * reach_y)
    right, bottom = camera.width - 1.0, camera.height - 1.0
    return (
        min(max(float(x0), 0.0), right),
        min(max(float(y0), 0.0), bottom),
        min(max(float(x1), 0.0), right),
        min(max(float(y1), 0.0), bottom),
    )
