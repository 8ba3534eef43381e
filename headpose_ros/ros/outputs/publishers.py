"""Publishes a frame's heads. A message is only built while someone subscribes to it."""

from __future__ import annotations

from rclpy.node import Node
from std_msgs.msg import String

from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.frame import Frame
from headpose_ros.messages.result import Result
from headpose_ros.messages.topics import EVENTS, STATE, TF, output_topics
from headpose_ros.ros.outputs.hri import HRI_TYPE, HriOutputs
from headpose_ros.ros.outputs.pictures import Pictures
from headpose_ros.ros.types import message_class, new


class Outputs:
    def __init__(self, node: Node, ros4hri: bool, pictures: Pictures) -> None:
        self._node = node
        self._topics = []
        missing = {}
        for topic, (kind, fill) in output_topics().items():
            if message_class(kind):
                publisher = node.create_publisher(
                    message_class(kind), topic, 100 if topic == TF else 10
                )
                self._topics.append((topic, publisher, kind, fill))
            else:
                missing[topic] = kind
        # A crowd that leaves ends many events at once.
        self._events = node.create_publisher(String, EVENTS, 1000)
        self._pictures = pictures
        self._hri = HriOutputs(node) if ros4hri and message_class(HRI_TYPE) else None
        if ros4hri and not self._hri:
            missing["/humans/faces"] = HRI_TYPE
        if missing:
            needs = ", ".join(
                f"{topic} (needs {kind.partition('/')[0]})" for topic, kind in missing.items()
            )
            node.get_logger().warning(
                f"These outputs are off until their package is installed: {needs}."
            )

    def publish(self, result: Result, with_tf: bool) -> None:
        for topic, publisher, kind, fill in self._topics:
            if publisher.get_subscription_count() and (with_tf or topic != TF):
                message = new(kind)
                if fill(message, result, new) is not False:
                    publisher.publish(message)
        for text in result.events:
            self._events.publish(String(data=text))
        if self._hri:
            self._hri.publish_tracked(result)

    def publish_state(self, state: str) -> None:
        (publisher,) = (publisher for topic, publisher, _, _ in self._topics if topic == STATE)
        publisher.publish(String(data=state))

    def publish_pictures(self, result: Result, frame: Frame, camera: Camera) -> None:
        if self._hri:
            self._hri.publish_faces(result, frame)
        self._pictures.publish(result, frame, camera)

    def close(self) -> None:
        self._pictures.close()
        self._node.destroy_publisher(self._events)
        for _, publisher, _, _ in self._topics:
            self._node.destroy_publisher(publisher)
        if self._hri:
            self._hri.close()
