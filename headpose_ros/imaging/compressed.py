"""Reads sensor_msgs/CompressedImage. Its bytes decide the format: drivers name it in many ways."""

from __future__ import annotations

import struct
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.encodings import check_size
from headpose_ros.imaging.frame import Frame, as_frame

_JPEG, _PNG = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"
_SIZE_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, b"\xff\xd9"
# What image_transport puts before a compressedDepth picture: a format, and two numbers.
_DEPTH_HEADER = struct.Struct("<iff")
_GRAY_MODES = {
    1: cv2.IMREAD_GRAYSCALE,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
}


def _decode(data: bytes, mode: int) -> np.ndarray:
    # The calibration describes the sensor's rows, so an EXIF turn must not be applied.
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), mode | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise HeadPoseError("The compressed frame is damaged. Check the camera and its link.")
    return pixels


class JpegFrame(Frame):
    """Decodes when pixels are first needed, in gray, and no finer than they are needed."""

    def __init__(self, data: bytes) -> None:
        super().__init__(np.empty((0, 0), np.uint8))
        self.width, self.height = _jpeg_size(data)
        check_size(self.width, self.height)
        check_jpeg_length(self.width, self.height, len(data))
        self._data, self._stride = data, 0

    def repeats(self, other: Frame) -> bool:
        return isinstance(other, JpegFrame) and self._data == other._data

    @cached_property
    def bgr(self) -> np.ndarray:
        return _decode(self._data, cv2.IMREAD_COLOR)

    def _stored(self, step: float) -> tuple[np.ndarray, int]:
        stride = 4 if step >= 4 else 2 if step >= 2 else 1
        if not 0 < self._stride <= stride:
            self._pixels, self._stride = _decode(self._data, _GRAY_MODES[stride]), stride
        return self._pixels, self._stride


def check_jpeg_length(width: int, height: int, length: int) -> None:
    """Each block of 8x8 pixels takes at least a bit. A decoder would make up what is missing."""
    if 8 * length < width * height / 64:
        raise HeadPoseError(
            f"The JPEG's header says {width}x{height} pixels, which {length} bytes cannot hold. "
            "Check where it comes from."
        )


def _jpeg_size(data: bytes) -> tuple[int, int]:
    """Also checks that the end is there: the decoder would paint a cut frame's rest gray."""
    position, size = 2, None
    while position + 9 <= len(data) and data[position] == 0xFF:
        marker, length, _, height, width = struct.unpack_from(">BHBHH", data, position + 1)
        if marker == _START_OF_SCAN:
            if size and data.rfind(_END_OF_IMAGE, position) > 0:
                return size
            break
        if marker in _SIZE_MARKERS:
            size = size or (width, height)
        position += 1 if marker == 0xFF else 2 + length
    raise HeadPoseError("The JPEG frame is cut short or damaged. Check the camera and its link.")


def _is_png(data: bytes) -> bool:
    return data.startswith(_PNG) and len(data) >= 24


def _png(data: bytes) -> np.ndarray:
    check_size(*struct.unpack_from(">II", data, 16))
    return _decode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)


def frame_from_compressed(message: Any) -> Frame:
    data = bytes(message.data)
    if data.startswith(_JPEG):
        return JpegFrame(data)
    if _is_png(data):
        return as_frame(_png(data))
    raise HeadPoseError(
        f"The compressed frame (format '{message.format}') is not JPEG or PNG. "
        "Publish one of those, or raw images."
    )


def depth_from_compressed(message: Any) -> np.ndarray:
    """Millimetres as uint16, or metres as float32, from compressedDepth or a 16-bit PNG."""
    data = bytes(message.data)
    picture = data if _is_png(data) else data[_DEPTH_HEADER.size :]
    levels = _png(picture) if _is_png(picture) else None
    if levels is None or levels.dtype != np.uint16 or levels.ndim != 2:
        raise HeadPoseError(
            f"The depth image (format '{message.format}') is not a 16-bit PNG. Use the raw topic, "
            "or compressedDepth with its format set to png."
        )
    if picture is data or not message.format.lower().startswith("32fc1"):
        return levels
    # Floats are stored as inverse depth, with zero for a hole.
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(divide="ignore"):
        return np.where(levels > 0, scale / (levels.astype(np.float32) - offset), np.nan)
