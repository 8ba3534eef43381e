"""Where the node's frames come from: a topic, or a source that is read in the node itself."""

from __future__ import annotations

import threading
import time
from typing import Any, Protocol

from rclpy.node import Node

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.frame import Frame
from headpose_ros.ros.diagnostics import Diagnostics
from headpose_ros.ros.inputs import Inputs
from headpose_ros.ros.outputs.pictures import PICTURE_TOPICS
from headpose_ros.ros.subscription import image_subscription
from headpose_ros.settings.parameters import NodeSettings
from headpose_ros.sources.capture import capture_for
from headpose_ros.sources.image_messages import COMPRESSED_IMAGE, IMAGE
from headpose_ros.sources.pairing import Arrival

SILENCE_SECONDS = 3.0


class Feed(Protocol):
    name: str
    ended: bool
    # A file may well hold one picture for long.
    may_freeze: bool

    def tick(self) -> None:
        """Called a few times a second."""

    def close(self) -> None: ...


class TopicFeed:
    ended, may_freeze = False, True

    def __init__(self, node: Node, topic: str, inputs: Inputs, cure: str) -> None:
        """`cure` is for frames that DDS loses."""
        self._node, self._inputs, self._cure = node, inputs, cure
        self.name: str = node.resolve_topic_name(topic)
        self._heard_at: float | None = time.monotonic()
        self._subscription = image_subscription(node, topic, self._receive)

    def _receive(self, message: Any) -> None:
        self._heard_at = time.monotonic()
        self._inputs.take_image(message)

    def tick(self) -> None:
        self._subscription.match()
        if self._heard_at is not None and time.monotonic() - self._heard_at > SILENCE_SECONDS:
            self._heard_at = None
            self._node.get_logger().warning(self._advice())

    def _advice(self) -> str:
        node = self._node
        published = {
            name: {info.topic_type for info in node.get_publishers_info_by_topic(name)}
            for name, _ in node.get_topic_names_and_types()
            if not name.endswith(PICTURE_TOPICS) and not name.startswith("/humans/")
        }
        kinds = published.pop(self.name, set())
        silence = f"No image has come on {self.name} for {SILENCE_SECONDS:g} s."
        if kinds & {IMAGE, COMPRESSED_IMAGE}:
            return (
                f"{silence} It has a publisher: check the camera's driver. If that is sending, "
                f"DDS is losing its frames. {self._cure}."
            )
        if kinds:
            return f"{silence} It carries {min(kinds)}, not images. Choose with image:=TOPIC."
        images = sorted(
            name for name, kinds in published.items() if kinds & {IMAGE, COMPRESSED_IMAGE}
        )
        if not images:
            return (
                f"{silence} No image topic exists. Start a camera and give image:=TOPIC, or "
                "give source:=0."
            )
        return (
            f"{silence} The image topics are {', '.join(images)}. Choose one, as in "
            f"image:={images[0]}"
        )

    def close(self) -> None:
        self._subscription.close()


class SourceFeed:
    """Reads on a thread of its own, and wakes the executor for the newest frame."""

    def __init__(
        self, node: Node, settings: NodeSettings, inputs: Inputs, diagnostics: Diagnostics
    ) -> None:
        self._node, self._inputs, self._diagnostics = node, inputs, diagnostics
        self._capture = capture_for(settings, inputs.pairing.lens.camera)
        self.may_freeze = self._capture.is_live
        self.name, self.ended = self._capture.name, False
        self._lock = threading.Lock()
        self._newest: tuple[Frame, Arrival] | None = None
        self._skipped, self._closed = 0, False
        self._wake = node.create_guard_condition(self._deliver)
        self._reader = threading.Thread(target=self._read, args=(settings.loop,), daemon=True)
        self._reader.start()

    def _read(self, loop: bool) -> None:
        try:
            for frame in self._capture.frames(loop):
                with self._lock:
                    if self._closed:
                        return
                    if self._newest:
                        self._skipped += 1
                    self._newest = frame, self._inputs.arrival()
                    self._wake.trigger()
        except HeadPoseError as error:
            self._node.get_logger().error(str(error))

    def _deliver(self) -> None:
        with self._lock:
            newest, skipped = self._newest, self._skipped
            self._newest, self._skipped = None, 0
        self._diagnostics.skipped(skipped)
        if newest:
            self._inputs.take_frame(*newest)

    def tick(self) -> None:
        self.ended = not self._reader.is_alive() and self._newest is None

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._capture.stop()
        self._reader.join(timeout=3.0)
        self._node.destroy_guard_condition(self._wake)
