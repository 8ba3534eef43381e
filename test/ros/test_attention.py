"""Gaze, events and state over DDS, and teaching a running node."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import json

import numpy as np
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from std_msgs.msg import String

from headpose_ros.ros.types import message_class, new
from test.support.demo import ASIDE, AT_CAMERA, AT_EACH_OTHER, demo_frame
from test.support.paths import finish, start
from test.support.ros import image, xyzw


def last_is(messages, text):
    return lambda: messages and messages[-1].data == text


def test_the_gaze_follows_the_eyes_and_is_silent_without_them(probe):
    poses = probe.listen("head_pose", "geometry_msgs/PoseStamped")
    gazes = probe.listen("head_pose/gaze", "geometry_msgs/PoseStamped")
    camera, frame = probe.camera(), demo_frame(ASIDE)
    probe.start()
    probe.show(camera, image(frame), lambda: len(poses) > 3 and gazes)
    nose, gaze = (
        Rotation.from_quat(xyzw(m[-1].pose.orientation)).apply([1, 0, 0]) for m in (poses, gazes)
    )
    assert np.degrees(np.arccos(nose @ gaze)) == pytest.approx(30, abs=10) and gaze[0] < nose[0]
    frame = frame.copy()
    frame[:, :320] = 128
    probe.show(camera, image(frame), lambda: poses[-1].pose.position.x > 0)
    count = len(poses)
    probe.show(camera, image(frame), lambda: len(poses) > count + 3)
    assert gazes[-1].pose.position.x < 0


def test_every_event_ends_and_the_state_says_so_when_frames_stop(probe):
    states = probe.listen("head_pose/state", "std_msgs/String")
    texts = probe.listen("head_pose/events", "std_msgs/String")
    node, camera = probe.start(engage_seconds=1000.0), probe.camera()
    probe.until(last_is(states, "no_camera"))
    probe.show(camera, image(demo_frame(AT_CAMERA)), lambda: probe.seconds > 102)
    probe.show(camera, image(demo_frame(AT_CAMERA)), last_is(states, "present"))
    assert node.set_parameters([Parameter("engage_seconds", value=0.5)])[0].successful
    probe.show(camera, image(demo_frame(AT_CAMERA)), last_is(states, "engaged"))
    probe.until(last_is(states, "no_camera"))
    probe.spin(0.3)
    events = [json.loads(text.data) for text in texts]
    begun, ended = (
        sorted((e["id"], e["kind"], e["target"], e["start"]) for e in events if bool(e["end"]) == b)
        for b in (False, True)
    )
    assert begun == ended and all(100 < event[3] <= probe.seconds for event in begun)
    assert (f"{probe.namespace[1:]}_h1", "glance", "camera") in [event[:3] for event in begun]


@pytest.mark.skipif(not message_class("hri_msgs/Gaze"), reason="hri_msgs is not built")
def test_rep_155_gazing_names_persons_where_a_manager_knows_them(probe):
    gazing = probe.listen("/humans/interactions/gazing", "hri_msgs/Gaze")
    first, second = (f"{probe.namespace[1:]}_h{number}" for number in (1, 2))
    camera = probe.camera()
    probe.start(ros4hri=True)

    def pairs():
        return {(message.sender, message.receiver) for message in gazing}

    probe.show(camera, image(demo_frame(AT_CAMERA)), lambda: (first, "") in pairs())
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    probe.camera("/humans/persons/ada/face_id", "std_msgs/String", latched).publish(
        String(data=first)
    )
    tracked, persons = (
        probe.camera("/humans/persons/tracked", "hri_msgs/IdsList"),
        new("hri_msgs/IdsList"),
    )
    persons.ids = ["ada", "not a name"]
    probe.until(
        lambda: ("ada", "") in pairs(),
        lambda: (tracked.publish(persons), probe.publish(camera, image(demo_frame(AT_CAMERA)))),
    )
    for seconds in np.arange(AT_CAMERA, AT_EACH_OTHER, 0.05):
        probe.spin(0.03, lambda at=seconds: probe.publish(camera, image(demo_frame(at))))
    mutual = {("ada", second), (second, "ada")}
    probe.show(camera, image(demo_frame(AT_EACH_OTHER)), lambda: mutual <= pairs())


def test_teach_replaces_a_running_nodes_target_and_the_node_opens_its_file(probe, tmp_path):
    targets, camera = probe.listen("head_pose/target", "std_msgs/String"), probe.camera()
    far_off = {"shape": "sphere", "position": [9.0, 9.0, 9.0], "radius": 0.1}
    node = probe.start(**{f"targets.door.{key}": value for key, value in far_off.items()})
    frame, path = image(demo_frame(ASIDE)), tmp_path / "zones.yaml"
    process = start("teach", "door", "--node", f"{probe.namespace}/headpose", "--save", path)
    probe.until(lambda: process.poll() is not None, lambda: probe.publish(camera, frame), 60)
    done = finish(process)
    assert done.returncode == 0, done.stderr
    probe.show(camera, frame, last_is(targets, "door"))
    assert not node.has_parameter("targets.door.radius") and done.stdout == path.read_text()
    again = probe.start(f"{probe.namespace}/again", arguments=["--params-file", str(path)])
    assert again.pipeline.tracker.settings.targets == node.pipeline.tracker.settings.targets
