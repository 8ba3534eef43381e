"""The way back, for the commands that listen to the node."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import FORWARD, Transform
from headpose_ros.geometry.shapes import NONE
from headpose_ros.tracking.head import Head


class Answer(NamedTuple):
    """What the demo hears of one frame. `pose` and `attention` are the primary head's."""

    pose: Transform | None
    attention: str
    picture: np.ndarray
    events: list[dict[str, Any]]


def transform_of(pose: Any) -> Transform:
    p, q = pose.position, pose.orientation
    return Transform((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))


def head_from_poses(pose: Any, gaze: Any | None, rotation: int) -> Head:
    """As much of a head as `head_pose` and `head_pose/gaze` tell. The rest is blank."""
    position, orientation = transform_of(pose)
    head = Head(
        id=0,
        box=(0.0, 0.0, 0.0, 0.0),
        position=np.array(position),
        orientation=np.array(orientation),
        covariance=np.zeros((6, 6)),
        confidence=1.0,
        attention=NONE,
        attention_scores={},
        target=NONE,
        target_score=0.0,
        rotation=rotation,
    )
    if gaze is not None:
        head.gaze = np.array(rotations.rotate(transform_of(gaze).rotation, FORWARD))
    return head
