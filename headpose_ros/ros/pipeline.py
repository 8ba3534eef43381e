"""One frame's way through the node, from its message to the published heads."""

from __future__ import annotations

import time
from collections.abc import Callable

import cv2
from rclpy.node import Node
from std_msgs.msg import Header

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.rotations import Transform
from headpose_ros.imaging.frame import Frame
from headpose_ros.messages.names import Names
from headpose_ros.messages.result import Result
from headpose_ros.ros.companions import Companions
from headpose_ros.ros.diagnostics import Diagnostics
from headpose_ros.ros.lookup import TfLookup
from headpose_ros.ros.outputs import Outputs
from headpose_ros.ros.parameters import Parameters
from headpose_ros.settings.parameters import values_of
from headpose_ros.sources.image_messages import seconds_of
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.tracker import HeadTracker

# A head that was seen longer ago than this, in seconds, is no longer the primary one.
FRESH_SECONDS = 1.0


class Pipeline:
    """All that exists while the node is configured."""

    def __init__(
        self, node: Node, parameters: Parameters, diagnostics: Diagnostics, lookup: TfLookup
    ) -> None:
        self._clock, self._parameters, self._diagnostics = node.get_clock(), parameters, diagnostics
        self.lookup = lookup
        self.tracker = HeadTracker(**values_of(parameters.tracker))
        try:
            self.companions = Companions(node, parameters.node, diagnostics.problem)
        except HeadPoseError:
            self.tracker.close()
            raise
        self._outputs = Outputs(node, parameters.node.ros4hri)
        self._names = Names(node.get_namespace())
        self._last: Result | None = None
        self._last_at = 0.0
        self._size: tuple[int, int] | None = None
        self._has_depth = False
        self._missing_frames: list[str] = []

    @property
    def primary(self) -> Head | None:
        fresh = time.monotonic() - self._last_at < FRESH_SECONDS
        return self._last.heads[0] if fresh and self._last and self._last.heads else None

    def process(self, header: Header, read: Callable[[], Frame]) -> None:
        began, stamp = time.monotonic(), seconds_of(header.stamp)
        # tf2 refuses the leading slash that cameras from ROS 1 still send.
        header.frame_id = (
            header.frame_id.lstrip("/")
            or self._parameters.node.frame_id
            or self._names.camera_frame
        )
        if self._last and stamp < seconds_of(self._last.header.stamp) - 1.0:
            self.lookup.forget()
        try:
            frame, camera, depth = read(), self.companions.camera, self.companions.depth.at(stamp)
            heads = self.tracker.update(
                frame, stamp, camera, depth=depth, frames=self._frames(header)
            )
            result = self._publish(header, heads)
            age = self._clock.now().nanoseconds * 1e-9 - stamp
            self._outputs.publish_pictures(result, frame, self.tracker.camera_for(frame, camera))
        except (HeadPoseError, cv2.error) as error:
            self._diagnostics.dropped(" ".join(str(error).split()))
            return
        self._size, self._has_depth = (frame.width, frame.height), depth is not None
        self._diagnostics.answered(time.monotonic() - began, age)

    def _frames(self, header: Header) -> dict[str, Transform]:
        settings = self.tracker.settings
        wanted = {settings.fixed_frame, *(target.frame for target in settings.targets)} - {""}
        found = {name: pose for name in wanted if (pose := self.lookup(name, header))}
        self._missing_frames = sorted(wanted - found.keys())
        return found

    def _publish(self, header: Header, heads: list[Head]) -> Result:
        face_ids = self._names.faces(head.id for head in heads)
        self._last = Result(header, heads, face_ids, self._names.view_frame, self.tracker.settings)
        self._last_at = time.monotonic()
        self._outputs.publish(self._last, self._parameters.node.publish_tf)
        return self._last

    def pause(self) -> None:
        """Tells subscribers that nobody is tracked any longer."""
        if self._last:
            self._publish(self._last.header, [])
        self.tracker.reset()

    def status(self) -> tuple[dict[str, str], str]:
        """Facts for diagnostics, and a warning if there is cause for one."""
        backend = self.tracker.backend
        facts = {
            "backend": f"{backend.name}: {backend.reason}",
            "calibration": self.companions.describe(self._size, self.tracker.settings.fov),
            "distance from": "depth" if self._has_depth else "head size",
            "heads": str(len(self._last.heads) if self._last else 0),
        }
        if self._missing_frames:
            facts["missing transforms"] = ", ".join(self._missing_frames)
            return facts, (
                f"No transform to {facts['missing transforms']}: its targets are skipped, and a "
                "fixed_frame gives way to the camera's frame"
            )
        if self._parameters.node.depth and not self._has_depth:
            return (
                facts,
                f"No depth image on {self._parameters.node.depth} matches the frames' stamps",
            )
        return facts, ""

    def close(self) -> None:
        self.companions.close()
        self._outputs.close()
        self.tracker.close()
