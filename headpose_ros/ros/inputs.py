"""The node's side of `Pairing`: it subscribes to what comes with a camera's frames."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import camera_info_topic, is_rectified
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.frame import Frame
from headpose_ros.ros.diagnostics import Diagnostics
from headpose_ros.ros.subscription import MatchedSubscription, image_subscription
from headpose_ros.settings.parameters import NodeSettings
from headpose_ros.sources.image_messages import CAMERA_INFO
from headpose_ros.sources.lens import Lens
from headpose_ros.sources.pairing import DEPTH_WAIT, Arrival, Pairing
from headpose_ros.sources.recording import Shot
from headpose_ros.sources.transforms import TransformTree


def _info_topic(node: Node, settings: NodeSettings) -> str:
    """Empty when none is to be read."""
    if settings.calibration or (settings.source and not settings.camera_info):
        return ""
    if settings.camera_info:
        return settings.camera_info
    plain = "camera_info"
    if node.resolve_topic_name(plain) != node.resolve_topic_name(plain, only_expand=True):
        return plain
    return camera_info_topic(node.resolve_topic_name(settings.image))


def lens_for(node: Node, settings: NodeSettings) -> Lens:
    rectified = not settings.source and is_rectified(node.resolve_topic_name(settings.image))
    if settings.calibration:
        camera = Camera.from_yaml(settings.calibration, rectified)
        return Lens(f"the file {settings.calibration}", camera)
    if topic := _info_topic(node, settings):
        return Lens.on_topic(node.resolve_topic_name(topic), rectified)
    return Lens("no calibration was given")


class Inputs:
    def __init__(
        self,
        node: Node,
        settings: NodeSettings,
        diagnostics: Diagnostics,
        *,
        lens: Lens,
        transforms: TransformTree,
        frame_id: str,
        deliver: Callable[[Shot], None],
    ) -> None:
        self._node, self._diagnostics = node, diagnostics
        self.pairing = Pairing(
            lens,
            deliver,
            diagnostics.doubt,
            depth_topic=settings.depth,
            default_frame_id=frame_id,
            transforms=transforms,
        )
        self._subscriptions = []
        if topic := _info_topic(node, settings):
            self._subscriptions.append(
                MatchedSubscription(node, topic, [CAMERA_INFO], self._take_info, latched=True)
            )
        self._depth_timer = None
        if settings.depth:
            self._subscriptions.append(image_subscription(node, settings.depth, self._take_depth))
            steady = Clock(clock_type=ClockType.STEADY_TIME)
            self._depth_timer = node.create_timer(DEPTH_WAIT, self.pairing.release, clock=steady)

    def arrival(self) -> Arrival:
        return Arrival(self._node.get_clock().now().nanoseconds, time.monotonic())

    def take_image(self, message: Any) -> None:
        try:
            self.pairing.add_image(message, self.arrival())
        except HeadPoseError as error:
            self._diagnostics.dropped(str(error))
        self._time_the_wait()

    def take_frame(self, frame: Frame, arrival: Arrival) -> None:
        self.pairing.add_frame(frame, arrival)
        self._time_the_wait()

    def _time_the_wait(self) -> None:
        if self._depth_timer and self.pairing.is_waiting:
            self._depth_timer.reset()

    def _take_info(self, message: Any) -> None:
        self.pairing.lens.add(message, time.monotonic())

    def _take_depth(self, message: Any) -> None:
        try:
            self.pairing.add_depth(message, self.arrival())
        except HeadPoseError as error:
            self._diagnostics.problem(f"Depth: {error}")

    def tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.match()

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
        if self._depth_timer:
            self._node.destroy_timer(self._depth_timer)
