"""Imports point one way, and heavy libraries stay where they belong."""

import ast

import pytest

from test.support.paths import ROOT

ROS = ("rclpy", "tf2_ros", "sensor_msgs", "std_msgs", "geometry_msgs")
FORBIDDEN = {
    "inference": ("headpose_ros.perception", "headpose_ros.ros", "headpose_ros.cli", *ROS),
    "perception": (
        "headpose_ros.ros",
        "headpose_ros.cli",
        "headpose_ros.offline",
        "headpose_ros.messages",
        *ROS,
    ),
    "messages": ("headpose_ros.ros", "headpose_ros.cli", *ROS),
    "offline": ("headpose_ros.ros", "headpose_ros.cli", *ROS),
    "cli": ROS,
    "": ("torch", "training", "scipy"),
}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_layers(folder):
    imported = set()
    for path in (ROOT / "headpose_ros" / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {getattr(node, "module", None) or alias.name for alias in node.names}
    assert imported and not [name for name in imported if name.startswith(FORBIDDEN[folder])]
