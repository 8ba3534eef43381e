"""Reads the messages that come in, live or from a bag."""

from __future__ import annotations

from typing import Any

import numpy as np

from headpose_ros.imaging.compressed import depth_from_compressed, frame_from_compressed
from headpose_ros.imaging.encodings import depth_from_image, frame_from_image
from headpose_ros.imaging.frame import Frame

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"


def nanoseconds_of(stamp: Any) -> int:
    return stamp.sec * 10**9 + stamp.nanosec


def frame_from_message(message: Any) -> Frame:
    if hasattr(message, "encoding"):
        return frame_from_image(message)
    return frame_from_compressed(message)


def depth_from_message(message: Any) -> np.ndarray:
    if hasattr(message, "encoding"):
        return depth_from_image(message)
    return depth_from_compressed(message)
