"""The demo's own end of DDS: it publishes frames to a node in another process, and listens."""

from __future__ import annotations

import json
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.process import BaseProcess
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
from headpose_ros.imaging.encodings import frame_from_image
from headpose_ros.messages.reading import Answer, transform_of
from headpose_ros.messages.topics import EVENTS
from headpose_ros.ros.images import image_message
from headpose_ros.ros.transport import own_transport, stay_on_this_machine

START_SECONDS, ANSWER_SECONDS, ATTEMPTS = 60.0, 0.1, 20


class Exchange:
    def __init__(self, node: Node, process: BaseProcess) -> None:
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
        self._events: list[String] = []
        node.create_subscription(String, EVENTS, self._events.append, 1000)
        if not self._wait(self._connected, START_SECONDS):
            raise HeadPoseError(
                "The node was not found over DDS. Check that loopback is up and allowed."
            )

    def _keeper(self, topic: str) -> Callable[[Any], None]:
        return lambda message: self._received.update({topic: message})

    def _connected(self) -> bool:
        return self._publisher.get_subscription_count() > 0 and all(
            map(self._node.count_publishers, [*self._topics, EVENTS])
        )

    def _wait(self, done: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            if not self._process.is_alive():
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

    def send(self, bgr: np.ndarray, stamp: float) -> Answer:
        """What the node publishes for one frame."""
        # The node may not know of all our subscriptions yet, so an unanswered frame goes again.
        for attempt in range(1, ATTEMPTS + 1):
            self._received.clear()
            header = Header(frame_id="camera_optical_frame")
            # Each attempt has a stamp of its own, by which its answers are known.
            header.stamp.sec, header.stamp.nanosec = divmod(round(stamp * 1e9) + attempt, 10**9)
            self._publisher.publish(image_message(bgr, header))
            if self._wait(partial(self._answered, header), attempt * ANSWER_SECONDS):
                break
        else:
            raise HeadPoseError("The node did not answer a frame. Run `headpose doctor`.")
        message = self._answer_to(header, "head_pose")
        events = [json.loads(event.data) for event in self._events]
        self._events.clear()
        return Answer(
            pose=transform_of(message.pose) if message else None,
            attention=self._received["head_pose/attention"].data,
            picture=frame_from_image(self._received["head_pose/image"]).bgr,
            events=events,
        )


def _run_node() -> None:
    from headpose_ros.ros.main import run

    # On the CPU: a demo should not start a build of minutes that it will not see the end of.
    # And no picture counts as frozen, since it may be given a photo.
    try:
        run(["--ros-args", "-p", "backend:=cpu", "-p", "frozen_seconds:=0"])
    except HeadPoseError as error:
        sys.exit(f"Error: {error}")


@contextmanager
def exchange_with_node() -> Iterator[Exchange]:
    stay_on_this_machine()
    # A fork has our imports already, and so starts sooner. It must come before DDS's threads.
    processes: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    process = processes.Process(target=_run_node, daemon=True)
    process.start()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    with own_transport():
        node = Node("headpose_demo", start_parameter_services=False, enable_rosout=False)
    try:
        yield Exchange(node, process)
    finally:
        process.terminate()
        node.destroy_node()
        rclpy.shutdown()
        process.join()
