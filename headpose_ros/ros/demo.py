"""The demo's own end of DDS: it publishes frames to a node in another process, and listens."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.rotations import Transform
from headpose_ros.imaging.encodings import frame_from_image
from headpose_ros.ros.images import image_message
from headpose_ros.ros.transport import own_transport

START_SECONDS, ANSWER_SECONDS, ATTEMPTS = 60.0, 0.1, 20


class Exchange:
    def __init__(self, node: Node, process: subprocess.Popen) -> None:
        self._node, self._process = node, process
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._received: dict[str, Any] = {}
        self._publisher = node.create_publisher(Image, "image_raw", 1)
        self._topics = {
            "head_pose": PoseStamped,
            "head_pose/attention": String,
            "head_pose/image": Image,
        }
        for topic, kind in self._topics.items():
            node.create_subscription(kind, topic, self._keeper(topic), 10)
        if not self._wait(self._connected, START_SECONDS):
            raise HeadPoseError(
                "The node was not found over DDS. Check that loopback is up and allowed."
            )

    def _keeper(self, topic: str) -> Callable[[Any], None]:
        return lambda message: self._received.update({topic: message})

    def _connected(self) -> bool:
        return self._publisher.get_subscription_count() > 0 and all(
            map(self._node.count_publishers, self._topics)
        )

    def _wait(self, done: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            if self._process.poll() is not None:
                raise HeadPoseError("The node has stopped. Its own message is above.")
            self._executor.spin_once(timeout_sec=0.05)
        return done()

    def _answer_to(self, header: Header, topic: str) -> Any:
        message = self._received.get(topic)
        return message if message and message.header == header else None

    def _answered(self, header: Header) -> bool:
        attention = self._received.get("head_pose/attention")
        has_pose = attention and (attention.data == "none" or self._answer_to(header, "head_pose"))
        return bool(has_pose and self._answer_to(header, "head_pose/image"))

    def send(self, bgr: np.ndarray) -> tuple[Transform | None, str, np.ndarray]:
        """The pose, class and annotated image that the node publishes for one frame."""
        # The node may not know of all our subscriptions yet, so an unanswered frame goes again.
        for attempt in range(1, ATTEMPTS + 1):
            self._received.clear()
            header = Header(
                stamp=self._node.get_clock().now().to_msg(), frame_id="camera_optical_frame"
            )
            self._publisher.publish(image_message(bgr, header))
            if self._wait(partial(self._answered, header), attempt * ANSWER_SECONDS):
                break
        else:
            raise HeadPoseError("The node did not answer a frame. Run `headpose doctor`.")
        image = frame_from_image(self._received["head_pose/image"]).bgr
        attention = self._received["head_pose/attention"].data
        message = self._answer_to(header, "head_pose")
        if message is None:
            return None, attention, image
        p, q = message.pose.position, message.pose.orientation
        return Transform((p.x, p.y, p.z), (q.x, q.y, q.z, q.w)), attention, image


@contextmanager
def exchange_with_node() -> Iterator[Exchange]:
    # On the CPU: a demo should not start a build of minutes that it will not see the end of.
    command = [sys.executable, "-m", "headpose_ros", "node", "--ros-args", "-p", "backend:=cpu"]
    # SOURCE may be a photo.
    command += ["-p", "frozen_seconds:=0"]
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    with subprocess.Popen(command) as process:
        with own_transport():
            node = Node("headpose_demo")
        try:
            yield Exchange(node, process)
        finally:
            process.terminate()
            node.destroy_node()
            rclpy.shutdown()
