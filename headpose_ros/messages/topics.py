"""The output topics, and the message that each gets for a frame."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import ZERO, Quaternion
from headpose_ros.geometry.shapes import NONE
from headpose_ros.messages.gaze import eye_class, gaze_covariance, gaze_in_face, gaze_orientation
from headpose_ros.messages.markers import Markers
from headpose_ros.messages.result import (
    HEAD_SIZE,
    New,
    Result,
    head_centre,
    set_pose,
    set_xyz,
    set_xyzw,
)
from headpose_ros.tracking.head import Head

# An optical frame (z forward, x right) in a body frame (x forward, z up), and the reverse.
OPTICAL_IN_BODY: Quaternion = (-0.5, 0.5, -0.5, 0.5)
BODY_IN_OPTICAL = rotations.inverse(OPTICAL_IN_BODY)
TF, STATE = "/tf", "head_pose/state"
# Unlike the others, it has any number of messages a frame: a String for each of `Result.events`.
EVENTS = "head_pose/events"

# Fills in a blank message. False means that nothing is to be published.
Fill = Callable[[Any, Result, New], bool | None]


def _primary(message: Any, result: Result, new: New) -> bool:
    message.header = result.header
    if result.heads:
        set_pose(message.pose, result.heads[0])
    return bool(result.heads)


def _set_gaze_pose(pose: Any, head: Head) -> None:
    set_xyz(pose.position, head.position.tolist())
    set_xyzw(pose.orientation, gaze_orientation(head))


def _gaze(message: Any, result: Result, new: New) -> bool:
    if not result.heads or result.heads[0].gaze is None:
        return False
    message.header = result.header
    _set_gaze_pose(message.pose, result.heads[0])
    return True


def _state(message: Any, result: Result, new: New) -> bool:
    message.data = result.state
    return bool(result.state)


def _attention(message: Any, result: Result, new: New) -> None:
    message.data = result.heads[0].attention if result.heads else NONE


def _target(message: Any, result: Result, new: New) -> None:
    message.data = result.heads[0].target if result.heads else NONE


def _poses(message: Any, result: Result, new: New) -> None:
    message.header = result.header
    for head in result.heads:
        message.poses.append(new("geometry_msgs/Pose"))
        set_pose(message.poses[-1], head)


def _faces(message: Any, result: Result, new: New) -> None:
    message.header = result.header
    for head, face_id in zip(result.heads, result.face_ids):
        detection = new("vision_msgs/Detection3D")
        detection.header, detection.id = result.header, face_id
        set_xyz(detection.bbox.center.position, head_centre(head))
        set_xyzw(detection.bbox.center.orientation, head.orientation.tolist())
        set_xyz(detection.bbox.size, HEAD_SIZE)
        attention, target, eyes = (new("vision_msgs/ObjectHypothesisWithPose") for _ in range(3))
        attention.hypothesis.class_id = head.attention
        attention.hypothesis.score = head.attention_scores[head.attention]
        set_pose(attention.pose.pose, head)
        attention.pose.covariance = head.covariance.ravel()
        target.hypothesis.class_id, target.hypothesis.score = head.target, head.target_score
        target.pose = attention.pose
        eyes.hypothesis.class_id, eyes.hypothesis.score = eye_class(head), head.eyes_open or 0.0
        _set_gaze_pose(eyes.pose.pose, head)
        eyes.pose.covariance = gaze_covariance(head, result.settings.gaze_deviation).ravel()
        detection.results = [attention, target, eyes]
        message.detections.append(detection)


def _transforms(message: Any, result: Result, new: New) -> None:
    """Only ever children of the camera's frame, which on a robot already has a parent."""
    camera = result.header.frame_id
    upright = rotations.multiply(result.settings.mount, BODY_IN_OPTICAL)
    links: list[tuple] = [(camera, result.view_frame, ZERO, upright)]
    for head, face_id in zip(result.heads, result.face_ids):
        links.append((camera, f"face_{face_id}", head.position.tolist(), head.orientation.tolist()))
        looking = rotations.multiply(gaze_in_face(head), OPTICAL_IN_BODY)
        links.append((f"face_{face_id}", f"gaze_{face_id}", ZERO, looking))
    for parent, child, translation, rotation in links:
        link = new("geometry_msgs/TransformStamped")
        link.header.stamp, link.header.frame_id, link.child_frame_id = (
            result.header.stamp,
            parent,
            child,
        )
        set_xyz(link.transform.translation, translation)
        set_xyzw(link.transform.rotation, rotation)
        message.transforms.append(link)


def output_topics() -> dict[str, tuple[str, Fill]]:
    """By name, each topic's type and filler. The most wanted come first, and go out first."""
    return {
        "head_pose": ("geometry_msgs/PoseStamped", _primary),
        "head_pose/attention": ("std_msgs/String", _attention),
        "head_pose/target": ("std_msgs/String", _target),
        "head_pose/gaze": ("geometry_msgs/PoseStamped", _gaze),
        STATE: ("std_msgs/String", _state),
        TF: ("tf2_msgs/TFMessage", _transforms),
        "head_pose/faces": ("vision_msgs/Detection3DArray", _faces),
        "head_pose/poses": ("geometry_msgs/PoseArray", _poses),
        "head_pose/markers": ("visualization_msgs/MarkerArray", Markers().fill),
    }
