"""Reads the messages that come in, live or from a bag."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from headpose_ros.imaging.compressed import frame_from_compressed
from headpose_ros.imaging.encodings import depth_from_image, frame_from_image
from headpose_ros.imaging.frame import Frame

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
# A depth image further than this from a frame, in seconds, is not used with it.
DEPTH_TOLERANCE = 0.1


def seconds_of(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def frame_from_message(message: Any) -> Frame:
    return (
        frame_from_image(message)
        if hasattr(message, "encoding")
        else frame_from_compressed(message)
    )


class RecentDepth:
    """The last few depth images. No frame waits for one."""

    def __init__(self) -> None:
        self._images: deque[tuple[float, np.ndarray]] = deque(maxlen=4)

    def add(self, message: Any) -> None:
        self._images.append((seconds_of(message.header.stamp), depth_from_image(message)))

    def at(self, stamp: float) -> np.ndarray | None:
        if not self._images:
            return None
        taken, image = min(reversed(self._images), key=lambda entry: abs(entry[0] - stamp))
        return image if abs(taken - stamp) <= DEPTH_TOLERANCE else None
