"""Looks for each tracked head where it should be, with the network that suits its side."""

from __future__ import annotations

import math

from headpose_ros.detection.pose import PoseEstimator
from headpose_ros.detection.sides import (
    DOUBTFUL_FACING,
    HAND_OVER,
    KEEP_LOGIT,
    LEAST_FACING_ALONE,
    Sides,
    doubtful,
    joined,
)
from headpose_ros.detection.sighting import Sighting, distinct
from headpose_ros.imaging.view import Scene
from headpose_ros.tracking.tracks import Track

# A tracked crop is looked at again when it is more than this many sides off its head.
TRACKING_TOLERANCE = 0.12
# The face network is asked from a little before it has a share in the pose.
FACELESS = HAND_OVER[1] + math.radians(15)
# The most that a head can seem to turn away between two sightings, and more for each second.
# What is left when a face vanishes may look like the back of a head, but it did not turn.
MOST_TURN, MOST_TURN_A_SECOND = math.radians(45), math.radians(300)


def follow(
    tracks: list[Track], scene: Scene, now: float, pose: PoseEstimator, sides: Sides
) -> list[Sighting]:
    """The heads of those tracks that are still there."""
    faces = _faces([track for track in tracks if track.facing < FACELESS], scene, now, pose)
    turning = [
        track
        for track in tracks
        if track not in faces or track.facing > DOUBTFUL_FACING or doubtful(faces[track])
    ]
    if not turning:
        return distinct(list(faces.values()), [])
    views = [
        track.view_at(sides.skull_centre(track.predicted(now), track.pose[1]), sides.head, scene)
        for track in turning
    ]
    faceless = []
    for track, head in zip(turning, sides.settle(scene, views, TRACKING_TOLERANCE)):
        if track in faces:
            faces[track] = joined(faces[track], head)
        elif _is_there(head, scene) and _has_turned(track, head, now):
            faceless.append(head)
    followed = distinct(list(faces.values()), [])
    return followed + distinct(faceless, followed)


def _faces(
    tracks: list[Track], scene: Scene, now: float, pose: PoseEstimator
) -> dict[Track, Sighting]:
    views = [track.view_at(track.predicted(now), pose, scene) for track in tracks]
    faces = pose.settle(scene, views, TRACKING_TOLERANCE)
    return {track: face for track, face in zip(tracks, faces) if _is_there(face, scene)}


def _has_turned(track: Track, head: Sighting, now: float) -> bool:
    """Whether turning explains that the face is gone."""
    most = track.facing + MOST_TURN + MOST_TURN_A_SECOND * (now - track.seen_at)
    return LEAST_FACING_ALONE < head.facing < most


def _is_there(sighting: Sighting, scene: Scene) -> bool:
    return sighting.face_logit > KEEP_LOGIT and sighting.is_visible(scene.camera)
