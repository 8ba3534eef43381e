"""Makes a `Head` of a sighting and its track: metric pose, smoothing, class and target."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from headpose_ros.attention import classes as attention
from headpose_ros.attention.targets import faced_target
from headpose_ros.detection.pose import Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import FORWARD, FRONTAL, Quaternion, Transform
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking import placement
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.smoothing import PoseSmoother
from headpose_ros.tracking.tracks import Track


class Moment(NamedTuple):
    """What holds for every head of one frame."""

    now: float
    camera: Camera
    depth: np.ndarray | None
    frames: Mapping[str, Transform]
    settings: TrackerSettings


def _class_scores(sighting: Sighting, orientation: Quaternion, ahead: Quaternion | None) -> list:
    line_of_sight = ahead or rotations.multiply(sighting.view.upright, FRONTAL)
    yaw = attention.yaw_against(line_of_sight, orientation)
    scores = attention.scores_from_yaw(yaw, sighting.deviation[1])
    # The region head has learned the cuts in an upright crop, against the line of sight.
    if ahead or sighting.view.roll or not sighting.class_logits:
        return scores
    return attention.agreed(scores, sighting.class_logits)


def describe(
    sighting: Sighting, track: Track, moment: Moment, own_scores: dict[str, float] | None
) -> Head:
    """Also brings `track` up to date. `own_scores` come from a user's classifier."""
    now, camera, depth, frames, settings = moment
    box = placement.face_box(sighting, camera, settings.sideways)
    z = None if depth is None else placement.measured_depth(depth, box, camera)
    measured = z is not None and sighting.eye[2] > 0
    unit_length = z / sighting.eye[2] if z and measured else settings.eye_span
    position, orientation = rotations.scale(sighting.eye, unit_length), sighting.orientation
    if track.smoother and settings.smoothing and now > track.seen_at:
        track.smoother.update(position, orientation, now - track.seen_at, settings.smoothing)
        position, orientation = track.smoother.position, track.smoother.orientation
    else:
        track.smoother = PoseSmoother(position, orientation)
    track.follow(sighting, now)

    scores = own_scores or dict(
        zip(attention.CLASSES, _class_scores(sighting, orientation, settings.ahead))
    )
    track.attention = attention.choose(scores, track.attention)
    spread = math.hypot(*sighting.deviation[:2]) / math.sqrt(2)
    faced, target_scores = faced_target(
        settings.targets,
        frames,
        position,
        rotations.rotate(orientation, FORWARD),
        math.hypot(spread, math.radians(settings.gaze_deviation)),
        placement.distance_deviation(math.hypot(*position), measured),
    )
    target = track.target.update(faced, now, settings.target_hold)
    return Head(
        track.id,
        box,
        np.array(position),
        np.array(orientation),
        placement.covariance(sighting, position, camera, measured),
        1 / (1 + math.exp(-sighting.evidence)),
        track.attention,
        scores,
        target,
        target_scores.get(target, 0.0),
    )
