"""Draws and publishes the annotated image on a thread of its own, so that no pose waits for it."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from headpose_ros.drawing.annotation import annotated
from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.frame import Frame
from headpose_ros.messages.result import Result
from headpose_ros.ros.images import image_message, jpeg_message

RAW, COMPRESSED = PICTURE_TOPICS = ("head_pose/image", "head_pose/image/compressed")


class Pictures:
    """When it falls behind, it skips to the newest frame."""

    def __init__(self, node: Node, report: Callable[[str], object]) -> None:
        self._node, self._report = node, report
        self._raw = node.create_publisher(Image, RAW, 1)
        self._compressed = node.create_publisher(CompressedImage, COMPRESSED, 1)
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
            self._report(f"The annotated image was not drawn: {' '.join(str(error).split())}")
        return True

    def _paint(self, result: Result, frame: Frame, camera: Camera) -> None:
        picture = annotated(frame.bgr, result.heads, camera)
        if self._raw.get_subscription_count():
            self._raw.publish(image_message(picture, result.header))
        if self._compressed.get_subscription_count():
            self._compressed.publish(jpeg_message(picture, result.header))

    def close(self) -> None:
        self._painter.shutdown(cancel_futures=True)
        self._node.destroy_publisher(self._raw)
        self._node.destroy_publisher(self._compressed)
