"""A camera and a subscriber on real DDS, around a node in another process."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import psutil
from geometry_msgs.msg import PoseArray
from rclpy.context import Context
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image

from headpose_ros.ros.transport import stay_on_this_machine
from headpose_ros.sources.image_messages import nanoseconds_of

NODE = ("headpose_ros", "node", "--ros-args", "--log-level", "fatal")
# Once for all rigs.
_choose_domain = cache(stay_on_this_machine)


class Rig:
    """`ages` has, for each answer, the seconds from its frame's stamp to its arrival."""

    def __init__(self, process: subprocess.Popen, node: Node) -> None:
        self.process, self.node = process, node
        self.ages: list[float] = []
        self.last = PoseArray()
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(self.node)
        self.node.create_subscription(PoseArray, "head_pose/poses", self._receive, 100)
        self.camera = self.node.create_publisher(Image, "image_raw", 5)

    def _receive(self, message: PoseArray) -> None:
        self.ages.append(time.time() - nanoseconds_of(message.header.stamp) / 1e9)
        self.last = message

    def restart_camera(self, qos: QoSProfile | int) -> None:
        self.node.destroy_publisher(self.camera)
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        self.camera = self.node.create_publisher(Image, "image_raw", qos, event_callbacks=quiet)
        # The node takes a moment to follow the new quality of service.
        self.spin(0.6)

    def send(self, message: Image) -> None:
        message.header.stamp = self.node.get_clock().now().to_msg()
        self.camera.publish(message)

    def spin(self, seconds: float, done: Callable[[], object] = lambda: False) -> None:
        end = time.monotonic() + seconds
        self._executor.spin_once(timeout_sec=0)
        while not done() and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def exchange(self, message: Image, seconds: float) -> bool:
        """Sends a frame, and says whether it was answered in time."""
        count = len(self.ages)
        self.send(message)
        self.spin(seconds, lambda: len(self.ages) > count)
        return len(self.ages) > count

    def connect(self, message: Image) -> None:
        """Sends it, with a flicker so that it is no frozen picture, until it is answered."""
        for _ in range(1500):
            message.data[0] ^= 1
            if self.exchange(message, 0.02):
                return
        raise TimeoutError("The node does not answer.")

    def play(self, messages: list[Image], rate: float, count: int) -> list[float]:
        self.spin(0.1)
        self.ages, began = [], time.monotonic()
        for number in range(count):
            self.send(messages[number % len(messages)])
            self.spin(began + (number + 1) / rate - time.monotonic())
        self.spin(0.3, lambda: len(self.ages) == count)
        return self.ages

    def megabytes(self) -> float:
        """The node's own memory. Mapped files are left out, as the kernel drops those at will."""
        memory = psutil.Process(self.process.pid).memory_info()
        return (memory.rss - memory.shared) / 1e6

    def cpu_seconds(self) -> float:
        times = psutil.Process(self.process.pid).cpu_times()
        return times.user + times.system


@contextmanager
def rig_around(*command: str, namespace: str = "/") -> Iterator[Rig]:
    """`command` is a module and its arguments. Rigs that exist together need a namespace each.

    The rig itself runs on Fast DDS's defaults, as a camera's driver does.
    """
    _choose_domain()
    context = Context()
    context.init(args=[])
    arguments = [sys.executable, "-m", *command, "--ros-args", "-r", f"__ns:={namespace}"]
    with subprocess.Popen(arguments) as process:
        try:
            rig = Rig(process, Node("rig", namespace=namespace, context=context))
            yield rig
            rig.node.destroy_node()
        finally:
            process.terminate()
            context.shutdown()
