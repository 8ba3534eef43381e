"""From a head's pose to its class, its target and its `Head`. Nothing here changes a track."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from headpose_ros.attention import classes
from headpose_ros.attention.targets import faced_target
from headpose_ros.detection.classifier import Classifier
from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import FORWARD, FRONTAL, Quaternion, Transform
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.placement import Placement, covariance, distance_deviation
from headpose_ros.tracking.tracks import Track


class Verdict(NamedTuple):
    """What one pose says, before a track's memory steadies it."""

    class_scores: dict[str, float]
    # The chance that it is turned away from the camera, whatever the classes are.
    back_score: float
    target: str
    target_scores: dict[str, float]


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


def judge(
    sighting: Sighting,
    placement: Placement,
    track: Track,
    frames: Mapping[str, Transform],
    settings: TrackerSettings,
) -> Verdict:
    position, orientation = track.pose
    pitch_deviation, yaw_deviation, _ = sighting.deviation
    spread = math.hypot(pitch_deviation, yaw_deviation) / math.sqrt(2)
    target, target_scores = faced_target(
        settings.targets,
        frames,
        origin=position,
        direction=rotations.rotate(orientation, FORWARD),
        deviation=math.hypot(spread, math.radians(settings.gaze_deviation)),
        distance_deviation=distance_deviation(
            sighting, math.hypot(*position), bool(placement.eye_span)
        ),
        mount=settings.mount,
    )
    scores = _class_scores(sighting, orientation, None)
    back_score = scores["back"]
    if Classifier.role in sighting.readings:
        scores = sighting.readings[Classifier.role]
    elif settings.ahead:
        scores = _class_scores(sighting, orientation, settings.ahead)
    return Verdict(scores, back_score, target, target_scores)


def head_of(
    sighting: Sighting,
    placement: Placement,
    track: Track,
    verdict: Verdict,
    camera: Camera,
    rotation: int,
) -> Head:
    position, orientation = track.pose
    return Head(
        id=track.id,
        box=placement.box,
        position=np.array(position),
        orientation=np.array(orientation),
        covariance=covariance(sighting, position, camera, measured=bool(placement.eye_span)),
        confidence=1 / (1 + math.exp(-sighting.face_logit - track.detector_evidence)),
        attention=track.attention,
        attention_scores=verdict.class_scores,
        target=track.target.name,
        target_score=verdict.target_scores.get(track.target.name, 0.0),
        rotation=rotation,
        turned_away=bool(track.turned_away),
    )
