"""A camera's calibration, as its CameraInfo messages or a file give it."""

from __future__ import annotations

from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import UncalibratedError
from headpose_ros.geometry.camera import Camera

# CameraInfo is stale after this many seconds, unless it never came as a stream.
STALE_SECONDS = 5.0
FEWEST_OF_A_STREAM = 10


class Lens:
    """`camera` is None while there is no usable calibration. `origin` says whence, or why not."""

    def __init__(self, origin: str, camera: Camera | None = None, rectified: bool = False) -> None:
        self.camera, self.origin, self._rectified = camera, origin, rectified
        self._topic, self._fault = "", ""
        self._count, self._received = 0, 0.0

    @classmethod
    def on_topic(cls, topic: str, rectified: bool) -> Lens:
        lens = cls(f"no CameraInfo has come on {topic}", rectified=rectified)
        lens._topic = topic
        return lens

    def add(self, info: Any, received: float) -> None:
        self._count, self._received, self._fault = self._count + 1, received, ""
        try:
            camera = Camera.from_info(info, self._rectified)
        except HeadPoseError as error:
            self.camera = None
            self.origin = f"the CameraInfo on {self._topic} is not usable. {error}"
            # A camera that says it has no calibration is no worse than one that says nothing.
            if not isinstance(error, UncalibratedError):
                self._fault = f"Using the fov parameter: {self.origin}"
            return
        if camera != self.camera:
            self.camera, self.origin = camera, f"CameraInfo on {self._topic}"

    def doubt(self, now: float) -> str:
        streamed = self.camera and self._count >= FEWEST_OF_A_STREAM
        if streamed and now - self._received > STALE_SECONDS:
            return (
                f"CameraInfo on {self._topic} has stopped while frames go on. The last one stays "
                "in use. Check the camera's driver."
            )
        return self._fault

    def describe(self, size: tuple[int, int] | None) -> str:
        """For frames of `size`."""
        camera = self.camera
        if camera is None:
            return self.origin
        details = "no distortion" if camera.is_pinhole else camera.model
        if size and camera.width and (camera.width, camera.height) != size:
            details += f", scaled from {camera.width}x{camera.height}"
        return f"{self.origin} ({details})"
