"""The alarm of docs/events.md, run as it stands beside the node."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import subprocess
import sys

from std_msgs.msg import String

from test.events.test_examples import ALARM
from test.support.demo import AT_CAMERA, demo_frame
from test.support.ros import image


def test_the_alarm_tells_of_distraction_unseen_eyes_and_a_lost_camera(probe, tmp_path):
    log, camera, frame = tmp_path / "log", probe.camera(), image(demo_frame(AT_CAMERA))
    behind = {"shape": "direction", "angles": [180.0, 0.0], "spread": [5.0, 5.0]}
    probe.start(attend_to="road", **{f"targets.road.{key}": value for key, value in behind.items()})
    events = probe.node.create_publisher(String, "head_pose/events", 10)
    unseen = String(data='{"kind": "eyes_unseen", "end": null}')
    command = [sys.executable, "-c", ALARM, "--ros-args", "-r", f"__ns:={probe.namespace}"]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as alarm:
        try:
            probe.until(lambda: "cannot be seen" in log.read_text(), lambda: events.publish(unseen))
            probe.show(camera, frame, lambda: "ALARM: distracted" in log.read_text())
            probe.until(lambda: "no_camera" in log.read_text().rpartition("distracted")[2])
        finally:
            alarm.kill()
