"""From a head's pose to its class, its target and its `Head`. Nothing here changes a track."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from headpose_ros.attention import classes
from headpose_ros.attention.targets import Ray, encloses_camera
from headpose_ros.detection.classifier import Classifier
from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import FORWARD, FRONTAL, Quaternion, Transform
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.placement import Placement, covariance, distance_deviation
from headpose_ros.tracking.tracks import Track


class Seen(NamedTuple):
    """A head that will be reported. Its target waits until everybody's place is known."""

    sighting: Sighting
    placement: Placement
    track: Track
    class_scores: dict[str, float]
    ray: Ray


def _class_scores(
    sighting: Sighting, orientation: Quaternion, ahead: Quaternion | None
) -> dict[str, float]:
    line_of_sight = ahead or rotations.multiply(sighting.view.upright, FRONTAL)
    pitch_deviation, yaw_deviation, _ = sighting.deviation
    yaw, pitch = classes.angles_against(line_of_sight, orientation)
    scores = classes.scores_from_yaw(yaw, yaw_deviation)
    # The region head has learned the cuts in an upright crop, against the line of sight.
    if sighting.class_logits and not ahead and not sighting.view.roll:
        scores = classes.agreed(scores, sighting.class_logits)
    return classes.all_scores(
        scores,
        back=classes.chance_past(abs(yaw), classes.BACK, yaw_deviation),
        up=classes.chance_past(-pitch, classes.STEEP, pitch_deviation),
        down=classes.chance_past(pitch, classes.STEEP, pitch_deviation),
    )


def class_scores(
    sighting: Sighting, track: Track, settings: TrackerSettings
) -> tuple[dict[str, float], float]:
    """Also the chance that it is turned away from the camera, whatever the classes are."""
    _, orientation = track.pose
    scores = _class_scores(sighting, orientation, None)
    back_score = scores["back"]
    if Classifier.role in sighting.readings:
        scores = sighting.readings[Classifier.role]
    elif settings.ahead:
        scores = _class_scores(sighting, orientation, settings.ahead)
    return scores, back_score


def ray_of(
    sighting: Sighting, placement: Placement, track: Track, settings: TrackerSettings
) -> Ray:
    """Along the gaze where the eyes show it, and otherwise along the nose."""
    position, orientation = track.pose
    depth_deviation = distance_deviation(sighting, math.hypot(*position), bool(placement.eye_span))
    if look := track.gaze.look:
        return Ray(position, look.gaze, look.deviation, depth_deviation)
    pitch_deviation, yaw_deviation, _ = sighting.deviation
    spread = math.hypot(pitch_deviation, yaw_deviation) / math.sqrt(2)
    deviation = math.hypot(spread, math.radians(settings.gaze_deviation))
    return Ray(position, rotations.rotate(orientation, FORWARD), deviation, depth_deviation)


def head_of(
    seen: Seen,
    target_scores: dict[str, float],
    camera: Camera,
    frames: Mapping[str, Transform],
    settings: TrackerSettings,
) -> Head:
    sighting, placement, track, attention_scores, ray = seen
    position, orientation = track.pose
    head = Head(
        id=track.id,
        box=placement.box,
        position=np.array(position),
        orientation=np.array(orientation),
        covariance=covariance(sighting, position, camera, measured=bool(placement.eye_span)),
        confidence=1 / (1 + math.exp(-sighting.face_logit - track.detector_evidence)),
        attention=track.attention,
        attention_scores=attention_scores,
        target=track.target.name,
        target_score=target_scores.get(track.target.name, 0.0),
        rotation=settings.rotation,
        turned_away=bool(track.turned_away),
        target_now=track.target.faced,
    )
    if eyes := track.gaze.eyes:
        head.eyes_open = eyes.openness
        if not head.eyes_shut:
            head.gaze, head.gaze_deviation = np.array(eyes.gaze), eyes.deviation
    for target in settings.targets:
        if target.name == head.target_now:
            head.target_has_camera = encloses_camera(target, frames, ray.origin, settings.mount)
    return head
