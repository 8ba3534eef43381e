"""REP-155's topics under /humans: the faces, and through `Gazing`, who looks at whom."""

from __future__ import annotations

import time
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image

from headpose_ros.drawing.annotation import fitted
from headpose_ros.imaging.frame import Bounds, Frame
from headpose_ros.messages.result import Result
from headpose_ros.ros.images import image_message
from headpose_ros.ros.outputs.gazing import Gazing
from headpose_ros.ros.types import message_class, new
from headpose_ros.tracking.head import Head

HRI_TYPE, _REGION_TYPE = "hri_msgs/IdsList", "hri_msgs/NormalizedRegionOfInterest2D"
FACES = "/humans/faces"
CROPPED_SIZE = 128
# A face's topics outlive a blink of the tracker, so that its subscribers need not find them again.
LINGER_SECONDS = 1.0


def cropped_face(bgr: np.ndarray, box: Bounds) -> np.ndarray:
    """Scaled, centred and padded with zeros, as the REP has it."""
    x0, y0, x1, y1 = map(int, box)
    return fitted(bgr[y0 : y1 + 1, x0 : x1 + 1], (CROPPED_SIZE, CROPPED_SIZE))


def _faces(result: Result) -> dict[str, Head]:
    """The REP's faces are those that show."""
    pairs = zip(result.face_ids, result.heads)
    return {face_id: head for face_id, head in pairs if not head.turned_away}


class HriOutputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._tracked = node.create_publisher(message_class(HRI_TYPE), f"{FACES}/tracked", 10)
        self._gazing = Gazing(node)
        self._publishers: dict[str, tuple[Any, Any]] = {}
        self._seen_at: dict[str, float] = {}

    def publish_tracked(self, result: Result) -> None:
        now = time.monotonic()
        face_ids = list(_faces(result))
        for face_id in face_ids:
            if face_id not in self._publishers:
                self._publishers[face_id] = (
                    self._node.create_publisher(
                        message_class(_REGION_TYPE), f"{FACES}/{face_id}/roi", 10
                    ),
                    self._node.create_publisher(Image, f"{FACES}/{face_id}/cropped", 2),
                )
            self._seen_at[face_id] = now
        for face_id in [name for name, at in self._seen_at.items() if now - at > LINGER_SECONDS]:
            self._forget(face_id)
        message = new(HRI_TYPE)
        message.header, message.ids = result.header, face_ids
        self._tracked.publish(message)
        self._gazing.publish(result)

    def publish_faces(self, result: Result, frame: Frame) -> None:
        for face_id, head in _faces(result).items():
            region_publisher, cropped_publisher = self._publishers[face_id]
            region, (x0, y0, x1, y1) = new(_REGION_TYPE), head.box
            region.header, region.c = result.header, head.confidence
            region.xmin, region.xmax = x0 / frame.width, x1 / frame.width
            region.ymin, region.ymax = y0 / frame.height, y1 / frame.height
            region_publisher.publish(region)
            if cropped_publisher.get_subscription_count():
                cropped_publisher.publish(
                    image_message(cropped_face(frame.bgr, head.box), result.header)
                )

    def _forget(self, face_id: str) -> None:
        del self._seen_at[face_id]
        for publisher in self._publishers.pop(face_id):
            self._node.destroy_publisher(publisher)

    def close(self) -> None:
        for face_id in list(self._publishers):
            self._forget(face_id)
        self._node.destroy_publisher(self._tracked)
        self._gazing.close()
