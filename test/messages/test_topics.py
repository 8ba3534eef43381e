import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Direction, Event, Head, Rectangle, Sphere
from headpose_ros.messages.markers import DELETE, DELETIONS, MESHES, Markers
from headpose_ros.messages.names import Names
from headpose_ros.messages.result import Result, result_of
from headpose_ros.messages.topics import output_topics
from headpose_ros.offline.bag_writer import Types
from headpose_ros.settings.parameters import TrackerSettings
from test.support.paths import ROOT, run
from test.support.pictures import FRONTAL, with_heads


def messages_for(heads, **settings):
    new, messages = Types().new, {}
    result = Result(
        new("std_msgs/Header"),
        heads,
        ["h1"] * len(heads),
        "view",
        TrackerSettings(**settings),
        ["map"],
    )
    for topic, (kind, fill) in output_topics().items():
        fill(messages.setdefault(topic, new(kind)), result, new)
    return messages


def rotation(q):
    return Rotation.from_quat([q.x, q.y, q.z, q.w])


def test_yaw_40_pitch_30_roll_20_is_the_same_everywhere(tracker):
    (head,) = tracker.estimate(with_heads((320, 240, 150)))
    head.orientation = (FRONTAL * Rotation.from_euler("ZYX", [40, 30, 20], degrees=True)).as_quat()
    head.gaze = None
    messages = messages_for([head])
    skull, features, arrow, _ = messages["head_pose/markers"].markers
    (face,) = messages["head_pose/faces"].detections
    poses = [messages["head_pose"].pose, *messages["head_pose/poses"].poses, skull.pose, arrow.pose]
    poses += [features.pose]
    poses += [face.bbox.center, face.results[0].pose.pose]
    turns = [pose.orientation for pose in poses] + [
        messages["/tf"].transforms[1].transform.rotation
    ]
    for turn in turns:
        assert (FRONTAL.inv() * rotation(turn)).as_euler("ZYX", degrees=True) == pytest.approx(
            head.angles
        )
    # The skull lies behind the eyes, against the arrow.
    centre = face.bbox.center.position
    behind = np.array([centre.x, centre.y, centre.z]) - head.position
    assert behind @ rotation(arrow.pose.orientation).apply([1, 0, 0]) == pytest.approx(-0.075)


def test_the_view_frame_is_upright_for_an_upside_down_camera():
    (view,) = messages_for([], rotation=180)["/tf"].transforms
    assert rotation(view.transform.rotation).apply([0, 0, 1]) == pytest.approx([0, 1, 0])


def test_targets_are_shown_in_their_own_frames():
    targets = (
        Sphere("bell", (1.0, 2.0, 3.0), 0.1, "map"),
        Rectangle("screen", (0.0, 0.2, 0.0), (0.5, 0.3)),
        Sphere("lost", (1.0, 2.0, 3.0), 0.1, "nowhere"),
    )
    bell, name, screen, _ = messages_for([], targets=targets)["head_pose/markers"].markers
    assert (name.text, name.pose.position, name.header) == ("bell", bell.pose.position, bell.header)
    assert bell.frame_locked
    assert (bell.header.frame_id, bell.scale.x, screen.scale.x, screen.scale.y) == (
        "map",
        0.2,
        0.5,
        0.3,
    )


def test_the_meshes_are_a_head_around_the_eye_point(tracker, tmp_path):
    markers = messages_for(tracker.estimate(with_heads((320, 240, 150))))[
        "head_pose/markers"
    ].markers
    names = [marker.mesh_resource.removeprefix(f"{MESHES}/") for marker in markers[:2]]
    run(tmp_path, module="scripts.head_meshes")
    for name in names:
        shipped, made = (
            np.array(
                [line.split()[1:] for line in path.read_text().splitlines() if line[:2] == "v "],
                float,
            )
            for path in (ROOT / "meshes" / name, tmp_path / name)
        )
        assert shipped == pytest.approx(made, abs=2e-4)
        assert 0.015 < shipped[:, 0].max() < 0.04 and shipped[:, 0].min() == pytest.approx(
            -0.19, abs=0.01
        )


@pytest.fixture
def head(tracker):
    return tracker.estimate(with_heads((320, 240, 150)))[0]


def test_the_gaze_is_the_same_everywhere(head):
    head.gaze, head.gaze_deviation, head.eyes_open = np.array([0.6, 0.0, -0.8]), 0.1, 0.9
    messages = messages_for([head])
    eyes = messages["head_pose/faces"].detections[0].results[2]
    (marker,) = (marker for marker in messages["head_pose/markers"].markers if marker.ns == "gaze")
    for pose in (messages["head_pose/gaze"].pose, eyes.pose.pose, marker.pose):
        assert rotation(pose.orientation).apply([1, 0, 0]) == pytest.approx(head.gaze)
    face, gaze = (rotation(link.transform.rotation) for link in messages["/tf"].transforms[1:])
    assert (face * gaze).apply([0, 0, 1]) == pytest.approx(head.gaze)
    assert (eyes.hypothesis.class_id, eyes.hypothesis.score) == ("open", 0.9)
    covariance = eyes.pose.covariance.reshape(6, 6)
    assert covariance[4, 4] == pytest.approx(0.01) and np.linalg.eigvalsh(covariance).min() > 0


@pytest.mark.parametrize(("openness", "name"), [(0.1, "closed"), (None, "unseen")])
def test_with_no_gaze_the_head_stands_in(head, openness, name):
    head.gaze, head.eyes_open = None, openness
    attention, _, eyes = messages_for([head])["head_pose/faces"].detections[0].results
    assert eyes.hypothesis.class_id == name and eyes.pose.pose == attention.pose.pose
    assert eyes.pose.covariance.sum() > attention.pose.covariance.sum()


def test_people_go_by_their_face_ids_as_targets_and_in_events(head):
    names, other = Names("/front"), Head.from_dict(head.as_dict() | {"id": 900})
    head.id, head.target = 700, "h900"
    events = [Event(700, "glance", "h900", 1.0), Event(900, "glance", "h5", 1.0, 2.0)]
    settings = TrackerSettings(targets=(Sphere("h5", (0.0, 0.0, 0.0), 0.1),))
    result = result_of(names, None, [head, other], settings, events=events)
    assert [result.face_ids, result.heads[0].target] == [["front_h1", "front_h2"], "front_h2"]
    assert [json.loads(text) for text in result.events] == [
        {"id": "front_h1", "kind": "glance", "target": "front_h2", "start": 1.0, "end": None},
        {"id": "front_h2", "kind": "glance", "target": "h5", "start": 1.0, "end": 2.0},
    ]
    assert head.target == "h900"


@pytest.mark.parametrize("mount", [0, 90])
def test_a_zone_is_outlined_where_a_look_would_hit_it(head, mount):
    settings = {"targets": (Direction("road", (20.0, -10.0), (15.0, 5.0)),), "rotation": mount}
    *_, outline, name = messages_for([head], **settings)["head_pose/markers"].markers
    head.rotation, angles = mount, []
    for point in outline.points:
        head.gaze = rotation(outline.pose.orientation).apply([point.x, point.y, point.z])
        angles.append(head.gaze_angles)
    assert [*np.min(angles, 0), *np.max(angles, 0)] == pytest.approx([5, -15, 35, -5])
    assert name.text == "road" and not messages_for([], **settings)["head_pose/markers"].markers


def test_a_viewer_that_skips_messages_still_hears_who_has_left(head):
    new, markers = Types().new, Markers()

    def names(heads, action):
        message = new("visualization_msgs/MarkerArray")
        result = result_of(Names(), new("std_msgs/Header"), heads, TrackerSettings())
        markers.fill(message, result, new)
        return {(marker.ns, marker.id) for marker in message.markers if marker.action == action}

    shown = names([head], 0)
    assert shown and [names([], DELETE) for _ in range(DELETIONS)] == [shown] * DELETIONS
    assert not names([], DELETE)
    assert names([head], 0) == shown and not names([head], DELETE)
