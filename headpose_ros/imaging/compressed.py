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
        self._data, self._stride = data, 0

    @cached_property
    def bgr(self) -> np.ndarray:
        return _decode(self._data, cv2.IMREAD_COLOR)

    def _stored(self, step: float) -> tuple[np.ndarray, int]:
        stride = 4 if step >= 4 else 2 if step >= 2 else 1
        if not 0 < self._stride <= stride:
            self._pixels, self._stride = _decode(self._data, _GRAY_MODES[stride]), stride
        return self._pixels, self._stride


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


def frame_from_compressed(message: Any) -> Frame:
    data = bytes(message.data)
    if data.startswith(_JPEG):
        return JpegFrame(data)
    if data.startswith(_PNG) and len(data) >= 24:
        check_size(*struct.unpack_from(">II", data, 16))
        return as_frame(_decode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR))
    raise HeadPoseError(
        f"The compressed frame (format '{message.format}') is not JPEG or PNG. "
        "Publish one of those, or raw images."
    )
