"""Makes Image and CompressedImage messages."""

from __future__ import annotations

import array

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

JPEG_QUALITY = 85


def _as_field(pixels: np.ndarray) -> array.array:
    """Given anything but an array.array, rclpy checks every byte in Python."""
    data = array.array("B")
    data.frombytes(pixels.data.cast("B"))
    return data


def image_message(bgr: np.ndarray, header: Header) -> Image:
    height, width = bgr.shape[:2]
    message = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    # Set afterwards: the constructor would copy it.
    message.data = _as_field(np.ascontiguousarray(bgr))
    return message


def jpeg_message(bgr: np.ndarray, header: Header) -> CompressedImage:
    _, encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    # The format is spelled as image_transport does.
    return CompressedImage(
        header=header, format="bgr8; jpeg compressed bgr8", data=_as_field(encoded)
    )
