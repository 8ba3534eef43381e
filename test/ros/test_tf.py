"""Targets in tf frames, on the real tf2_ros wherever that imports."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("tf2_msgs", reason="tf2_msgs is not built")

import importlib.util
import sys

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from test.support import tf_buffer
from test.support.pictures import with_heads
from test.support.ros import image

ONE = image(with_heads((160, 120, 90), size=(320, 240)))
# The robot is around the camera, when the camera is 5 m along the map's y.
ROBOT = {"shape": "sphere", "frame": "map", "position": [0.0, 5.0, 0.0], "radius": 0.2}
TARGETS = {f"targets.robot.{key}": value for key, value in ROBOT.items()}


@pytest.fixture(autouse=True)
def tf2_ros(monkeypatch):
    if importlib.util.find_spec("tf2_ros") is None:
        monkeypatch.setitem(sys.modules, "tf2_ros", tf_buffer)


class Robot:
    """map -> odom -> base -> eye, on tf topics of this test's own."""

    def __init__(self, probe, **parameters):
        self.probe, self.camera = probe, probe.camera()
        self.target = probe.listen("head_pose/target", "std_msgs/String")
        self.markers = probe.listen("head_pose/markers", "visualization_msgs/MarkerArray")
        self.status = probe.diagnostics()
        self._moving = probe.camera("tf", "tf2_msgs/TFMessage", 100)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static = probe.camera("tf_static", "tf2_msgs/TFMessage", latched)
        self._static.publish(self._link("base", "eye", 0.0))
        own = ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        probe.start(arguments=own, target_hold=0.0, publish_tf=False, **TARGETS, **parameters)
        self._frames = 0

    def _link(self, parent, child, y):
        link = TransformStamped(child_frame_id=child)
        link.header.frame_id = parent
        link.header.stamp = Time(nanoseconds=round(self.probe.seconds * 1e9)).to_msg()
        link.transform.translation.y = y
        return TFMessage(transforms=[link])

    def step(self, y=None):
        """One frame. Odometry comes with each, unless `y` is None, and the map once a second."""
        if y is not None:
            self._moving.publish(self._link("odom", "base", y - 1))
        if self._frames % 20 == 0:
            self._moving.publish(self._link("map", "odom", 1.0))
        self._frames += 1
        self.probe.publish(self.camera, ONE)

    def until(self, done, y=None):
        self.probe.until(done, lambda: self.step(y))

    def sees(self, target, level):
        return lambda: (
            self.target and self.target[-1].data == target and self.status()["level"] == level
        )


@pytest.mark.parametrize("fixed_frame", ["odom", ""])
def test_a_slow_map_does_not_hold_back_fast_odometry(probe, fixed_frame):
    robot = Robot(probe, fixed_frame=fixed_frame)
    robot.until(robot.sees("robot", "OK"), y=5.0)
    for y, expected in ((9.0, "camera"), (5.0, "robot"), (9.0, "camera")):
        robot.target.clear()
        robot.until(lambda: len(robot.target) >= 5, y)
        assert robot.target[-1].data == expected


def test_targets_wait_for_their_transform_and_are_skipped_when_it_stops(probe):
    robot = Robot(probe, fixed_frame="odom")

    def shown():
        return {marker.ns for marker in robot.markers[-1].markers if marker.action == marker.ADD}

    robot.until(robot.sees("camera", "WARN"))
    assert robot.status()["missing transforms"] == "map, odom" and "target" not in shown()
    robot.until(robot.sees("robot", "OK"), y=5.0)
    assert {"target", "target_name"} <= shown()
    robot.until(robot.sees("camera", "WARN"))
    assert "odom -> base has stopped" in robot.status()["message"] and "target" not in shown()


def test_a_bag_that_starts_again(probe):
    robot = Robot(probe)
    robot.until(robot.sees("robot", "OK"), y=5.0)
    probe.seconds -= 60
    robot.until(robot.sees("camera", "OK"), y=9.0)
    robot.until(robot.sees("robot", "OK"), y=5.0)


def test_with_no_tf2_ros_the_node_says_so_and_runs(probe, monkeypatch, capfd):
    monkeypatch.setitem(sys.modules, "tf2_ros", None)
    robot = Robot(probe)
    robot.until(robot.sees("camera", "WARN"), y=5.0)
    assert capfd.readouterr().err.count("tf2_ros is not installed") == 1
