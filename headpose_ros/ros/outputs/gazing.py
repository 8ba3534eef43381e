"""REP-155's gaze interactions: who looks at whom, or at the robot."""

from __future__ import annotations

from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from headpose_ros.geometry.shapes import CAMERA
from headpose_ros.messages.result import Result
from headpose_ros.ros.types import message_class, new

GAZING, PERSONS = "/humans/interactions/gazing", "/humans/persons"
_GAZE_TYPE = "hri_msgs/Gaze"
_ROBOT = ""
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Gazing:
    """The REP wants person ids, which only a person manager gives. With none, face ids stand in."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(message_class(_GAZE_TYPE), GAZING, 100)
        self._persons = node.create_subscription(
            message_class("hri_msgs/IdsList"),
            f"{PERSONS}/tracked",
            self._take_persons,
            1,
        )
        # Both by person id.
        self._subscriptions: dict[str, Any] = {}
        self._face_ids: dict[str, str] = {}

    def _take_persons(self, message: Any) -> None:
        self._follow(set(message.ids))

    def _follow(self, persons: set[str]) -> None:
        for person in self._subscriptions.keys() - persons:
            self._node.destroy_subscription(self._subscriptions.pop(person))
            self._face_ids.pop(person, None)
        for person in persons - self._subscriptions.keys():
            # rclpy raises for an id that cannot be part of a topic's name.
            if person.isascii() and person.isidentifier() and len(person) < 200:
                self._subscriptions[person] = self._node.create_subscription(
                    String, f"{PERSONS}/{person}/face_id", partial(self._match, person), _LATCHED
                )

    def _match(self, person: str, message: String) -> None:
        self._face_ids[person] = message.data

    def publish(self, result: Result) -> None:
        if not self._publisher.get_subscription_count():
            return
        persons = {face_id: person for person, face_id in self._face_ids.items()}
        for head, face_id in zip(result.heads, result.face_ids):
            if head.turned_away or head.eyes_shut:
                continue
            if head.target == CAMERA or head.target_has_camera:
                receiver = _ROBOT
            elif head.target in result.face_ids:
                receiver = persons.get(head.target, head.target)
            else:
                continue
            message = new(_GAZE_TYPE)
            message.header = result.header
            message.sender, message.receiver = persons.get(face_id, face_id), receiver
            self._publisher.publish(message)

    def close(self) -> None:
        self._follow(set())
        self._node.destroy_subscription(self._persons)
        self._node.destroy_publisher(self._publisher)
