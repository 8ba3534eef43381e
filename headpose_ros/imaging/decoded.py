"""Frames from PyAV's decoders, as a player would show them."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np

from headpose_ros.imaging.encodings import check_size
from headpose_ros.imaging.frame import Frame, as_frame

# Formats whose first plane is the picture in 8-bit gray.
_GRAY_FIRST = {f"yuv{j}{layout}p" for j in ("", "j") for layout in (420, 422, 444)} | {"nv12"}
_FULL_RANGE = 2
# Most video has black at 16 and white at 235.
_TO_FULL_RANGE = np.interp(np.arange(256), (16, 235), (0, 255)).round().astype(np.uint8)


class Display(NamedTuple):
    """How stored pixels become the picture that is meant. The steps apply in this order."""

    pixel_aspect: float = 1.0
    transposed: bool = False
    flips_across: bool = False
    flips_down: bool = False

    @classmethod
    def of(cls, decoded: Any, pixel_aspect: float) -> Display:
        matrix = decoded.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(pixel_aspect)
        # It takes (x, y) to (ax + cy, bx + dy).
        (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
        if abs(b) > abs(a):
            return cls(pixel_aspect, transposed=True, flips_across=c < 0, flips_down=b < 0)
        return cls(pixel_aspect, flips_across=a < 0, flips_down=d < 0)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        height, width = pixels.shape[:2]
        shown_width = round(width * self.pixel_aspect)
        if shown_width != width:
            check_size(shown_width, height)
            pixels = cv2.resize(pixels, (shown_width, height))
        if self.transposed:
            pixels = cv2.transpose(pixels)
        if self.flips_across:
            pixels = cv2.flip(pixels, 1)
        return cv2.flip(pixels, 0) if self.flips_down else pixels


def frame_from_decoded(decoded: Any, display: Display) -> Frame:
    """Colour is only converted if it is asked for."""
    check_size(decoded.width, decoded.height)

    def to_bgr(_: object = None) -> np.ndarray:
        return display.apply(decoded.to_ndarray(format="bgr24"))

    if decoded.format.name not in _GRAY_FIRST:
        return as_frame(to_bgr())
    plane = decoded.planes[0]
    gray = np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))
    if decoded.color_range == _FULL_RANGE or decoded.format.name.startswith("yuvj"):
        return Frame(display.apply(gray), to_bgr=to_bgr)
    return Frame(display.apply(gray), lambda part: cv2.LUT(part, _TO_FULL_RANGE), to_bgr)
