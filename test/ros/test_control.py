"""Parameters, lifecycle, services and tf."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import gc
import weakref

import numpy as np
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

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
        assert descriptor.description == declared.description
        assert ranges == ([declared.limits] if declared.limits else [])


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


def test_straight_ahead_keeps_its_meaning_for_a_camera_on_its_side(probe):
    attention, camera = probe.heard["head_pose/attention"], probe.camera()
    node = probe.start(rotation=90, straight_ahead=[0.0, 60.0, 90.0])
    sideways = image(np.rot90(with_heads((320, 240, 150))))
    probe.show(camera, sideways, lambda: attention)
    assert attention[-1].data != "front"
    assert probe.call("head_pose/set_straight_ahead", Trigger).success
    assert abs(node.get_parameter("straight_ahead").value[2]) == pytest.approx(90, abs=10)
    probe.show(camera, sideways, lambda: attention[-1].data == "front")


def test_a_target_is_added_changed_and_deleted_key_by_key(probe):
    target, status = probe.listen("head_pose/target", "std_msgs/String"), probe.diagnostics()
    camera, node = probe.camera(), probe.start()
    assert set_parameter(probe, "targets.robot.position", [0.0, 0.0, 0.0]).successful
    probe.show(
        camera, TWO, lambda: "robot is left out until it has shape, radius" in status()["message"]
    )
    for name, value, reason in (
        ("targets.robot.radios", 0.3, "Did you mean 'radius'"),
        ("targets.robot.shape", "cube", "sphere, rectangle"),
        ("smothing", 1.0, "Did you mean 'smoothing'"),
    ):
        result = set_parameter(probe, name, value)
        assert not result.successful and reason in result.reason and not node.has_parameter(name)
    assert set_parameter(probe, "targets.robot.shape", "sphere").successful
    assert set_parameter(probe, "targets.robot.radius", 0.3).successful
    probe.show(camera, TWO, lambda: target[-1].data == "robot" and status()["level"] == "OK")
    assert set_parameter(probe, "targets.robot.frame", "map").successful
    assert node.pipeline.tracker.settings.targets[0].frame == "map"
    for key in ("frame", "radius", "shape", "position"):
        assert set_parameter(probe, f"targets.robot.{key}", None).successful
    probe.show(camera, TWO, lambda: target[-1].data == "camera" and status()["level"] == "OK")


def test_a_password_cannot_be_read_back_as_a_parameter(probe):
    node = probe.start(source="rtsp://admin:secret@127.0.0.1:9/main", autostart=False)
    assert "secret" not in node.get_parameter("source").value


def test_cleanup_frees_the_models(probe):
    node = probe.start()
    network = weakref.ref(node.pipeline.tracker.pose.network)
    gc.disable()
    try:
        assert change(probe, "deactivate") and change(probe, "cleanup")
        probe.until(lambda: network() is None)
    finally:
        gc.enable()
