"""Makes and publishes Image and CompressedImage messages."""

from __future__ import annotations

import array
import ctypes
from functools import cache

import cv2
import numpy as np
from rclpy.publisher import Publisher
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from headpose_ros.errors import HeadPoseError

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


class _SerializedMessage(ctypes.Structure):
    """rcl_serialized_message_t. Publishing leaves its allocator alone."""

    _fields_ = (
        ("buffer", ctypes.c_char_p),
        ("length", ctypes.c_size_t),
        ("capacity", ctypes.c_size_t),
        ("allocator", ctypes.c_void_p * 5),
    )


@cache
def _rcl() -> ctypes.CDLL:
    """rclpy has loaded it already."""
    return ctypes.CDLL("librcl.so")


def publish_unlocked(publisher: Publisher, message: Image | CompressedImage) -> None:
    """rclpy's `publish` holds Python's lock, so behind a slow link it would stop every thread."""
    data = serialize_message(message)
    serialized = _SerializedMessage(buffer=data, length=len(data), capacity=len(data))
    with publisher.handle:
        handle = ctypes.c_void_p(publisher.handle.pointer)
        status = _rcl().rcl_publish_serialized_message(handle, ctypes.byref(serialized), None)
    if status:
        raise HeadPoseError(f"DDS refused it, with the status {status}.")
