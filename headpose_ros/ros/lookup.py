"""The one place where the node listens to tf."""

from __future__ import annotations

from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from headpose_ros.geometry.rotations import Transform
from headpose_ros.ros.types import message_class
from headpose_ros.sources.image_messages import nanoseconds_of
from headpose_ros.sources.transforms import TransformTree

_MOVING = QoSProfile(depth=100)
_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_AUTHORITY = "headpose"


class TfListener:
    """Fills a tf2 buffer, and tells `tree` of each transform. Most nodes never need to `listen`."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._asked = False
        self._buffer: Any = None
        self.tree = TransformTree(self._lookup)

    def listen(self) -> None:
        if self._asked:
            return
        self._asked = True
        try:
            import tf2_ros
        except ImportError:
            self._node.get_logger().warning(
                "tf2_ros is not installed, so fixed_frame and targets in tf frames are off. "
                "Install ros-$ROS_DISTRO-tf2-ros-py."
            )
            return
        self._buffer, self._failure = tf2_ros.Buffer(), tf2_ros.TransformException
        kind = message_class("tf2_msgs/TFMessage")
        self._node.create_subscription(kind, "/tf", self._take_moving, _MOVING)
        self._node.create_subscription(kind, "/tf_static", self._take_static, _STATIC)

    def _take_moving(self, message: Any) -> None:
        for link in message.transforms:
            self._buffer.set_transform(link, _AUTHORITY)
            stamp = nanoseconds_of(link.header.stamp)
            self.tree.note(link.header.frame_id, link.child_frame_id, stamp)

    def _take_static(self, message: Any) -> None:
        for link in message.transforms:
            self._buffer.set_transform_static(link, _AUTHORITY)
            self.tree.note(link.header.frame_id, link.child_frame_id, None)

    def _lookup(self, parent: str, child: str, nanoseconds: int) -> Transform | None:
        try:
            found = self._buffer.lookup_transform_core(parent, child, Time(nanoseconds=nanoseconds))
        except self._failure:
            return None
        t, q = found.transform.translation, found.transform.rotation
        return Transform((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))

    def forget(self) -> None:
        """For when time jumps back: tf would refuse everything older than what it holds."""
        if self._buffer:
            self._buffer.clear()
            self.tree.forget_moving_links()
