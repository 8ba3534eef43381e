"""Draws and publishes the annotated image on a thread of its own, so that no pose waits for it."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
from rclpy.context import Context
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from headpose_ros.drawing.annotation import annotated
from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.frame import Frame
from headpose_ros.messages.result import Result
from headpose_ros.ros.images import image_message, jpeg_message, publish_unlocked

RAW, COMPRESSED = PICTURE_TOPICS = ("head_pose/image", "head_pose/image/compressed")


def sender_beside(node: Node) -> Node:
    """A hidden node with a DDS participant of its own. Shut its context down when done.

    While a send waits for a slow link, such as a viewer's Wi-Fi, Fast DDS holds up all that its
    participant sends.
    """
    context = Context()
    context.init(args=[], domain_id=node.context.get_domain_id(), initialize_logging=False)
    return Node(
        f"_{node.get_name()}_pictures",
        namespace=node.get_namespace(),
        context=context,
        enable_rosout=False,
        start_parameter_services=False,
    )


class Pictures:
    """When it falls behind, it skips to the newest frame."""

    def __init__(self, node: Node, sender: Node, report: Callable[[str], object]) -> None:
        """`sender` publishes, under the names that the topics have for `node`."""
        self._sender, self._report = sender, report
        raw, compressed = RAW, COMPRESSED
        if sender is not node:
            raw, compressed = map(node.resolve_topic_name, PICTURE_TOPICS)
        self._raw = sender.create_publisher(Image, raw, 1)
        self._compressed = sender.create_publisher(CompressedImage, compressed, 1)
        self._painter = ThreadPoolExecutor(max_workers=1)
        self._jobs: list[Future] = []

    def publish(self, result: Result, frame: Frame, camera: Camera) -> None:
        if not (self._raw.get_subscription_count() or self._compressed.get_subscription_count()):
            return
        # A job that has started cannot be cancelled.
        self._jobs = [job for job in self._jobs if not job.cancel() and not self._is_done(job)]
        self._jobs.append(self._painter.submit(self._paint, result, frame, camera))

    def _is_done(self, job: Future) -> bool:
        if not job.done():
            return False
        try:
            job.result()
        except (HeadPoseError, cv2.error) as error:
            self._report(f"The annotated image was not sent: {' '.join(str(error).split())}")
        return True

    def _paint(self, result: Result, frame: Frame, camera: Camera) -> None:
        picture = annotated(frame.bgr, result.heads, camera, result.face_ids)
        if self._raw.get_subscription_count():
            publish_unlocked(self._raw, image_message(picture, result.header))
        if self._compressed.get_subscription_count():
            publish_unlocked(self._compressed, jpeg_message(picture, result.header))

    def close(self) -> None:
        self._painter.shutdown(cancel_futures=True)
        self._sender.destroy_publisher(self._raw)
        self._sender.destroy_publisher(self._compressed)
