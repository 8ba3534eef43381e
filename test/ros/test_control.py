"""Parameters, lifecycle, services and tf."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import sys
from types import SimpleNamespace

from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from headpose_ros import Transform
from headpose_ros.ros.lookup import TfLookup
from headpose_ros.settings.declarations import declarations
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings
from test.support.pictures import with_heads
from test.support.ros import image

TWO = image(with_heads((450, 240, 100), (170, 200, 150)))


def set_parameter(probe, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return probe.call("headpose/set_parameters", SetParameters, parameters=parameters).results[0]


def change(probe, label):
    return probe.call(
        "headpose/change_state", ChangeState, transition=Transition(label=label)
    ).success


def test_every_parameter_has_its_description_and_range(probe):
    node = probe.start()
    for name, declared in (declarations(TrackerSettings) | declarations(NodeSettings)).items():
        descriptor = node.describe_parameter(name)
        ranges = [
            (r.from_value, r.to_value)
            for r in (*descriptor.floating_point_range, *descriptor.integer_range)
        ]
        assert descriptor.description == declared.description and ranges == [
            declared.limits
        ] * bool(declared.limits)


def test_parameters_change_while_running_and_bad_values_are_refused_with_the_reason(probe):
    poses, camera = probe.listen("head_pose/poses", "geometry_msgs/PoseArray"), probe.camera()
    node = probe.start()
    probe.show(camera, TWO, lambda: poses and len(poses[-1].poses) == 2)
    assert (
        set_parameter(probe, "max_faces", 1).successful
        and set_parameter(probe, "fov", 90).successful
    )
    for name, value, reason in (
        ("fov", 500, "from 0.1 to 179"),
        ("fov", 500.0, "range"),
        ("smoothing", "much", "Give a number"),
        ("rotation", 45, "0, 90, 180, 270"),
        ("backend", "auto", "Restart"),
        ("source", "0", "Restart"),
    ):
        result = set_parameter(probe, name, value)
        assert not result.successful and reason in result.reason
    probe.show(camera, TWO, lambda: len(poses[-1].poses) == 1)
    assert node.pipeline.tracker.settings.fov == node.get_parameter("fov").value == 90


def test_a_lifecycle_manager_is_obeyed(probe):
    attention, camera = probe.heard["head_pose/attention"], probe.camera()
    node = probe.start(autostart=False)
    assert not change(probe, "activate")
    for _ in range(2):
        assert change(probe, "configure")
        attention.clear()
        probe.spin(0.3, lambda: probe.publish(camera, TWO))
        assert not attention and change(probe, "activate")
        probe.show(camera, TWO, lambda: attention)
        impossible = Transition(id=Transition.TRANSITION_CONFIGURE)
        assert not probe.call("headpose/change_state", ChangeState, transition=impossible).success
        assert change(probe, "deactivate")
        probe.spin(0.3, lambda: probe.publish(camera, TWO))
        assert [message.data for message in attention[-2:]] == ["front", "none"]
        assert change(probe, "cleanup")
    assert change(probe, "shutdown") and node.finished


def test_the_present_pose_becomes_straight_ahead(probe):
    attention, camera = probe.heard["head_pose/attention"], probe.camera()
    node = probe.start(straight_ahead=[50.0, 0.0, 0.0])
    assert "No head" in probe.call("head_pose/set_straight_ahead", Trigger).message
    probe.show(camera, TWO, lambda: attention)
    assert attention[-1].data == "right_45"
    answer = probe.call("head_pose/set_straight_ahead", Trigger)
    assert (
        answer.success and str(list(node.get_parameter("straight_ahead").value)) in answer.message
    )
    probe.show(camera, TWO, lambda: attention[-1].data == "front")


def test_targets_in_tf_frames_wait_for_their_transform(probe):
    target, camera, status = (
        probe.listen("head_pose/target", "std_msgs/String"),
        probe.camera(),
        probe.diagnostics(),
    )
    sphere = {"shape": "sphere", "frame": "base", "position": [0.0, 5.0, 0.0], "radius": 0.2}
    node = probe.start(
        fixed_frame="odom", **{f"targets.robot.{key}": value for key, value in sphere.items()}
    )
    known = {}
    node.pipeline.lookup = lambda frame, header: known.get(frame)
    probe.show(camera, TWO, lambda: target and status()["missing transforms"] == "base, odom")
    assert target[-1].data == "camera"
    known.update(base=Transform((0.0, -5.0, 0.0)), odom=Transform())
    probe.show(camera, TWO, lambda: target[-1].data == "robot" and status()["message"] == "OK")
    assert set_parameter(probe, "targets.robot.position", [3.0, 0.0, 0.0]).successful
    probe.show(camera, TWO, lambda: target[-1].data == "camera")


def test_the_lookup_takes_the_latest_transform_when_the_frames_own_is_not_there_yet(
    probe, monkeypatch
):
    def lookup_transform(target, source, time):
        if (target, source, time.nanoseconds) != ("eye", "odom", 0):
            raise LookupError
        found = TransformStamped()
        found.transform.translation.x = 2.0
        return found

    buffer = SimpleNamespace(lookup_transform=lookup_transform)
    tf2_ros = SimpleNamespace(
        Buffer=lambda: buffer, TransformListener=lambda *_: None, TransformException=LookupError
    )
    monkeypatch.setitem(sys.modules, "tf2_ros", tf2_ros)
    lookup, header = TfLookup(probe.node), Header(frame_id="eye")
    header.stamp.sec = 5
    assert [lookup(frame, header) for frame in ("odom", "map", "eye")] == [
        Transform((2, 0, 0)),
        None,
        Transform(),
    ]
    monkeypatch.setitem(sys.modules, "tf2_ros", None)
    assert TfLookup(probe.node)("odom", header) is None
