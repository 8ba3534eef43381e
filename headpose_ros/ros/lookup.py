"""The one place where the node listens to tf."""

from __future__ import annotations

from typing import Any

from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from headpose_ros.geometry.rotations import Transform


class TfLookup:
    """Starts to listen when it is first asked: most nodes never need to."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._tf2: Any = None
        self._unavailable = False

    def __call__(self, frame: str, image: Header) -> Transform | None:
        """The pose of `frame` in the image's frame, or None. It never waits."""
        if frame == image.frame_id:
            return Transform()
        if self._unavailable or (self._tf2 is None and not self._listen()):
            return None
        # A frame often arrives before the transforms of its moment; the latest are then the best.
        for moment in (Time.from_msg(image.stamp), Time()):
            try:
                found = self._buffer.lookup_transform(image.frame_id, frame, moment).transform
            except self._tf2.TransformException:
                continue
            t, q = found.translation, found.rotation
            return Transform((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
        return None

    def _listen(self) -> bool:
        try:
            import tf2_ros
        except ImportError:
            self._unavailable = True
            self._node.get_logger().warning(
                "tf2_ros is not installed, so fixed_frame and targets in tf frames are off. "
                "Install ros-$ROS_DISTRO-tf2-ros-py."
            )
            return False
        self._tf2, self._buffer = tf2_ros, tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, self._node)
        return True

    def forget(self) -> None:
        """For when time jumps back: tf would refuse everything older than what it holds."""
        if self._tf2:
            self._buffer.clear()
