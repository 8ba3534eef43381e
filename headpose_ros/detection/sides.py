"""Heads from every side: the head network, and how its word is joined with the face network's.

The face network is the more exact, but it sees only the face and cannot read past a profile. The
head network sees the whole skull. It is only asked where a face is missing, faint or far turned.
"""

from __future__ import annotations

import math

from headpose_ros.detection.framing import Framing
from headpose_ros.detection.pose import PoseEstimator
from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import Quaternion, Vector
from headpose_ros.imaging.view import Scene, View

# Angles are between the nose and the way to the camera.
# The face network reads the back of a head as a faint face, or as one that is turned this far.
DOUBTFUL_FACING, DOUBTFUL_LOGIT = math.radians(60), 2.0
# Over this range of the head network's own reading, its share of the pose goes from none to all.
HAND_OVER = math.radians(88), math.radians(112)
# Hair can hide a face sooner. From this far round, the head network also takes over as its logit
# gains this lead on the face network's.
HIDING, LEAD = (math.radians(45), math.radians(70)), (0.0, 3.0)
# The two have read the same head if their answers are no farther apart across the view.
SAME_HEAD_SPANS = 1.8
# A head that points more squarely at the camera than this must have a face.
LEAST_FACING_ALONE = math.radians(50)
# A network's answer counts while its logit is above this.
KEEP_LOGIT = 0.5


def doubtful(face: Sighting) -> bool:
    return face.facing > DOUBTFUL_FACING or face.face_logit < DOUBTFUL_LOGIT


class Sides:
    """Its sightings are centred as the face network's are, so that the two can be compared."""

    def __init__(self, head: PoseEstimator, face_framing: Framing) -> None:
        self.head, self._face_framing = head, face_framing

    def skull_centre(self, centre: Vector, orientation: Quaternion) -> Vector:
        """Where the head network's crop belongs, given where the face network's does."""
        return _recentred(centre, orientation, self._face_framing, self.head.framing)

    def view_of(self, sighting: Sighting, mount: Quaternion) -> View:
        centre = self.skull_centre(sighting.centre, sighting.orientation)
        return self.head.view_of(centre, sighting.roll, mount)

    def settle(self, scene: Scene, views: list[View], tolerance: float) -> list[Sighting]:
        return list(map(self._as_face, self.head.settle(scene, views, tolerance)))

    def look_closely(self, scene: Scene, sightings: list[Sighting]) -> list[Sighting]:
        views = [self.view_of(sighting, scene.mount) for sighting in sightings]
        return list(map(self._as_face, self.head.look_closely(scene, views)))

    def _as_face(self, head: Sighting) -> Sighting:
        centre = _recentred(head.centre, head.orientation, self.head.framing, self._face_framing)
        return _centred_at(head, centre)


def joined(face: Sighting, head: Sighting) -> Sighting:
    """One head as both networks saw it. The pose passes smoothly from the first to the second."""
    surer = _ramp(head.face_logit - face.face_logit, *LEAD) * _ramp(head.facing, *HIDING)
    share = max(_ramp(head.facing, *HAND_OVER), surer)
    apart = math.dist(face.direction, head.direction) * head.distance
    if share == 0 or head.face_logit < KEEP_LOGIT or apart > SAME_HEAD_SPANS:
        return face
    if share == 1:
        return head
    gap = rotations.difference(face.orientation, head.orientation)
    between = face._replace(
        orientation=rotations.turned(face.orientation, gap, share),
        eye=rotations.lerp(face.eye, head.eye, share),
        facing=face.facing + share * (head.facing - face.facing),
        deviation=rotations.lerp(face.deviation, head.deviation, share),
        eye_deviation=rotations.lerp(face.eye_deviation, head.eye_deviation, share),
        class_logits=(),
    )
    return _centred_at(between, rotations.lerp(face.centre, head.centre, share))


def _ramp(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0.0), 1.0)


def _recentred(centre: Vector, orientation: Quaternion, old: Framing, new: Framing) -> Vector:
    shift = (old.behind - new.behind, 0.0, old.below - new.below)
    return rotations.add(centre, rotations.rotate(orientation, shift))


def _centred_at(sighting: Sighting, centre: Vector) -> Sighting:
    return sighting._replace(
        centre=centre, direction=rotations.unit(centre), distance=math.hypot(*centre)
    )
