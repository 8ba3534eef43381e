import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Rectangle, Sphere
from headpose_ros.messages.result import Result
from headpose_ros.messages.topics import output_topics
from headpose_ros.offline.bag_writer import Types
from headpose_ros.settings.parameters import TrackerSettings
from test.support.pictures import FRONTAL, with_heads


def messages_for(heads, **settings):
    new, messages = Types().new, {}
    result = Result(
        new("std_msgs/Header"), heads, ["h1"] * len(heads), "view", TrackerSettings(**settings)
    )
    for topic, (kind, fill) in output_topics().items():
        fill(messages.setdefault(topic, new(kind)), result, new)
    return messages


def rotation(q):
    return Rotation.from_quat([q.x, q.y, q.z, q.w])


def test_yaw_40_pitch_30_roll_20_is_the_same_everywhere(tracker):
    (head,) = tracker.estimate(with_heads((320, 240, 150)))
    head.orientation = (FRONTAL * Rotation.from_euler("ZYX", [40, 30, 20], degrees=True)).as_quat()
    messages = messages_for([head])
    skull, arrow, _ = messages["head_pose/markers"].markers
    (face,) = messages["head_pose/faces"].detections
    poses = [messages["head_pose"].pose, *messages["head_pose/poses"].poses, skull.pose, arrow.pose]
    poses += [face.bbox.center, face.results[0].pose.pose]
    turns = [pose.orientation for pose in poses] + [
        messages["/tf"].transforms[1].transform.rotation
    ]
    for turn in turns:
        assert (FRONTAL.inv() * rotation(turn)).as_euler("ZYX", degrees=True) == pytest.approx(
            head.angles
        )
    # The skull lies behind the eyes, against the arrow.
    behind = (
        np.array([skull.pose.position.x, skull.pose.position.y, skull.pose.position.z])
        - head.position
    )
    assert behind @ rotation(arrow.pose.orientation).apply([1, 0, 0]) == pytest.approx(-0.075)


def test_the_view_frame_is_upright_for_an_upside_down_camera():
    (view,) = messages_for([], rotation=180)["/tf"].transforms
    assert rotation(view.transform.rotation).apply([0, 0, 1]) == pytest.approx([0, 1, 0])


def test_targets_are_shown_in_their_own_frames():
    targets = (
        Sphere("bell", (1.0, 2.0, 3.0), 0.1, "map"),
        Rectangle("screen", (0.0, 0.2, 0.0), (0.5, 0.3)),
    )
    bell, screen = messages_for([], targets=targets)["head_pose/markers"].markers
    assert (bell.header.frame_id, bell.scale.x, screen.scale.x, screen.scale.y) == (
        "map",
        0.2,
        0.5,
        0.3,
    )
