"""What comes with a camera's images: its calibration, and aligned depth."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import camera_info_topic, is_rectified
from headpose_ros.geometry.camera import Camera
from headpose_ros.ros.subscription import MatchedSubscription
from headpose_ros.settings.parameters import NodeSettings
from headpose_ros.sources.image_messages import IMAGE, RecentDepth


class Companions:
    """`camera` is None while there is no usable calibration; `origin` says whence, or why not."""

    def __init__(self, node: Node, settings: NodeSettings, report: Callable[[str], object]) -> None:
        self._logger, self._report = node.get_logger(), report
        image = node.resolve_topic_name(settings.image)
        self._rectified = not settings.source and is_rectified(image)
        self.camera: Camera | None = None
        self.origin = "no calibration was given"
        self.depth = RecentDepth()
        self._subscriptions = []
        if settings.calibration:
            self.camera = Camera.from_yaml(settings.calibration, self._rectified)
            self.origin = f"the file {settings.calibration}"
        elif settings.camera_info or not settings.source:
            plain = "camera_info"
            remapped = node.resolve_topic_name(plain) != node.resolve_topic_name(
                plain, only_expand=True
            )
            topic = settings.camera_info or (plain if remapped else camera_info_topic(image))
            info = MatchedSubscription(
                node, topic, "sensor_msgs/CameraInfo", self._take_info, latched=True
            )
            self._subscriptions.append(info)
            self._info_topic, self.origin = info.topic, f"no CameraInfo has come on {info.topic}"
        if settings.depth:
            self._subscriptions.append(
                MatchedSubscription(node, settings.depth, IMAGE, self._take_depth)
            )

    def _take_info(self, message: Any) -> None:
        try:
            camera = Camera.from_info(message, self._rectified)
        except HeadPoseError as error:
            origin = f"the CameraInfo on {self._info_topic} is not usable. {error}"
            if origin != self.origin:
                self._logger.warning(f"Using the fov parameter: {origin}")
            self.camera, self.origin = None, origin
            return
        # The tracker keeps what it has worked out for as long as it is given the same object.
        if camera != self.camera:
            self.camera, self.origin = camera, f"CameraInfo on {self._info_topic}"

    def _take_depth(self, message: Any) -> None:
        try:
            self.depth.add(message)
        except HeadPoseError as error:
            self._report(f"Depth: {error}")

    def describe(self, size: tuple[int, int] | None, fov: float) -> str:
        """The calibration in use, for frames of `size`."""
        camera = self.camera
        if camera is None:
            return f"fov of {fov:g} degrees: {self.origin}"
        scaled = size and camera.width and (camera.width, camera.height) != size
        note = f", scaled from {camera.width}x{camera.height}" if scaled else ""
        return f"{self.origin} ({'no distortion' if camera.is_pinhole else camera.model}{note})"

    def tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.match()

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
