"""Makes Image messages."""

from __future__ import annotations

import array

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header


def image_message(bgr: np.ndarray, header: Header) -> Image:
    height, width = bgr.shape[:2]
    message = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    # Given anything but an array.array, rclpy checks every byte in Python.
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(bgr).data.cast("B"))
    message.data = data
    return message
