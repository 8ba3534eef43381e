"""A camera and a subscriber on real DDS, around a node in another process."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from geometry_msgs.msg import PoseArray
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import Image

from headpose_ros.cli.demo import stay_on_this_machine
from headpose_ros.sources.image_messages import seconds_of

NODE = ("headpose_ros", "node", "--ros-args", "--log-level", "fatal")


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
        self.ages.append(time.time() - seconds_of(message.header.stamp))
        self.last = message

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
        if not any(self.exchange(message, 0.02) for _ in range(1500)):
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
        """The node's resident memory."""
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


@contextmanager
def rig_around(*command: str, namespace: str = "/") -> Iterator[Rig]:
    """`command` is a module and its arguments. Rigs that exist together need a namespace each."""
    stay_on_this_machine()
    context = Context()
    context.init(args=[])
    arguments = [sys.executable, "-m", *command, "--ros-args", "-r", f"__ns:={namespace}"]
    with subprocess.Popen(arguments) as process:
        try:
            # On localhost, Fast DDS takes 3 s to join two nodes that start over 0.5 s apart.
            time.sleep(0.5)
            rig = Rig(process, Node("rig", namespace=namespace, context=context))
            yield rig
            rig.node.destroy_node()
        finally:
            process.terminate()
            context.shutdown()
