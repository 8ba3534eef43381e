"""`headpose teach`'s end of DDS: it watches a running node, and gives it a zone."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import GetParameters, ListParameters, SetParametersAtomically
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.shapes import Direction
from headpose_ros.messages.reading import head_from_poses
from headpose_ros.settings.parameter_file import NODE_NAME, TARGETS, direction_values
from headpose_ros.sources.image_messages import nanoseconds_of
from headpose_ros.tracking.head import Head

PATIENCE_SECONDS, CALL_ATTEMPTS = 8.0, 4


class Pupil:
    """The node that is taught, by its full `name`."""

    def __init__(self, node: Node, name: str) -> None:
        self._node, self._name = node, "/" + name.strip("/")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._poses: dict[int, Any] = {}
        self._gazes: dict[int, Any] = {}
        namespace = self._name.rpartition("/")[0]
        try:
            self._listen(f"{namespace}/head_pose", self._poses)
            self._listen(f"{namespace}/head_pose/gaze", self._gazes)
            (rotation,) = self._call(GetParameters, "get_parameters", names=["rotation"]).values
        except NameValidationException:
            raise HeadPoseError(f"'{name}' is not a node's name. See `ros2 node list`.") from None
        self._rotation = round(rotation.integer_value or rotation.double_value)

    def _listen(self, topic: str, by_stamp: dict[int, Any]) -> None:
        def keep(message: PoseStamped) -> None:
            by_stamp[nanoseconds_of(message.header.stamp)] = message.pose

        self._node.create_subscription(PoseStamped, topic, keep, 100)

    def _spin(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        deadline = time.monotonic() + seconds
        while not until() and time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=0.05)
        return bool(until())

    def _call(self, kind: Any, service: str, **request: Any) -> Any:
        client = self._node.create_client(kind, f"{self._name}/{service}")
        if not self._spin(PATIENCE_SECONDS, client.service_is_ready):
            raise HeadPoseError(self._not_found())
        # An answer is lost if the node does not yet know of our client.
        for _ in range(CALL_ATTEMPTS):
            answer = client.call_async(kind.Request(**request))
            if self._spin(PATIENCE_SECONDS / CALL_ATTEMPTS, answer.done):
                return answer.result()
        raise HeadPoseError(f"The node {self._name} does not answer. See its log.")

    def _not_found(self) -> str:
        others = [
            f"{namespace.rstrip('/')}/{name}"
            for name, namespace in self._node.get_node_names_and_namespaces()
            if name == NODE_NAME
        ]
        cure = "Start it, and check ROS_DOMAIN_ID; or give --from."
        if others:
            cure = f"Choose with --node: {', '.join(sorted(others))}"
        return f"The node {self._name} is not running. {cure}"

    def watch(self, wait: float, seconds: float) -> list[Head]:
        """The primary head in each frame."""
        if not self._spin(PATIENCE_SECONDS, lambda: self._poses):
            raise HeadPoseError(
                f"The node {self._name} sees nobody. Check head_pose/image, and try again."
            )
        self._spin(wait)
        self._poses.clear()
        self._spin(seconds)
        return [
            head_from_poses(pose, self._gazes.get(stamp), self._rotation)
            for stamp, pose in self._poses.items()
        ]

    def add(self, zone: Direction) -> None:
        """In one step with the removal of any target of the same name."""
        prefix = f"{TARGETS}{zone.name}."
        known = self._call(ListParameters, "list_parameters").result.names
        changes = dict.fromkeys(name for name in known if name.startswith(prefix))
        changes |= {prefix + key: value for key, value in direction_values(zone).items()}
        parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in changes.items()]
        service = "set_parameters_atomically"
        result = self._call(SetParametersAtomically, service, parameters=parameters).result
        if not result.successful:
            raise HeadPoseError(f"The node refuses the zone: {result.reason}")


@contextmanager
def running_node(name: str) -> Iterator[Pupil]:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node("headpose_teach", start_parameter_services=False)
    try:
        yield Pupil(node, name)
    finally:
        node.destroy_node()
        rclpy.shutdown()
