"""Reads sensor_msgs/Image in place, from a live message or a bag's. It needs no ROS."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.frame import Convert, Frame, converter, frame_of, unchanged

# 8K at its widest, either way up, and square sensors of that width.
LONGEST_SIDE = 8192


def _channel(index: int) -> Convert:
    return lambda pixels: cv2.extractChannel(pixels, index)


# Channels, then conversions to gray and to BGR. Each comes in 8 and 16 bits.
_COLOURS: dict[str, tuple[int, Convert, Convert]] = {
    "mono": (1, unchanged, converter(cv2.COLOR_GRAY2BGR)),
    "bgr": (3, converter(cv2.COLOR_BGR2GRAY), unchanged),
    "rgb": (3, converter(cv2.COLOR_RGB2GRAY), converter(cv2.COLOR_RGB2BGR)),
    "bgra": (4, converter(cv2.COLOR_BGRA2GRAY), converter(cv2.COLOR_BGRA2BGR)),
    "rgba": (4, converter(cv2.COLOR_RGBA2GRAY), converter(cv2.COLOR_RGBA2BGR)),
}
_INTERLEAVED = {f"{name}{bits}": row for name, row in _COLOURS.items() for bits in (8, 16)} | {
    "uyvy": (2, _channel(1), converter(cv2.COLOR_YUV2BGR_UYVY)),
    "yuyv": (2, _channel(0), converter(cv2.COLOR_YUV2BGR_YUY2)),
}
# OpenCV names a pattern from its second row, and ROS from its first.
_BAYER = {
    f"bayer_{ros}{bits}": opencv
    for ros, opencv in {"rggb": "BG", "bggr": "RG", "gbrg": "GR", "grbg": "GB"}.items()
    for bits in (8, 16)
}
_PLANAR = ("nv12", "nv21", "nv24")
_ALIASES = {"yuv422": "uyvy", "yuv422_yuy2": "yuyv"} | {
    f"{bits}uc{channels}": f"{name}{bits}"
    for channels, name in {1: "mono", 3: "bgr", 4: "bgra"}.items()
    for bits in (8, 16)
}
_DEPTH_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}


def check_size(width: int, height: int) -> None:
    if min(width, height) < 4:
        raise HeadPoseError(f"The frame is {width}x{height} pixels. Check the camera's driver.")
    if max(width, height) > LONGEST_SIDE:
        raise HeadPoseError(
            f"The frame is {width}x{height} pixels; the limit is {LONGEST_SIDE} a side. "
            "Lower the camera's resolution."
        )


def _rows(message: Any, kind: str, channels: int, step: int) -> np.ndarray:
    """A view of the message's own bytes."""
    width, height = message.width, message.height
    check_size(width, height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    row = width * channels * dtype.itemsize
    if step < row:
        raise HeadPoseError(
            f"step is {step}, but {width} pixels of {message.encoding} take {row} bytes. "
            "Correct the publisher's step or encoding."
        )
    _check_length(message, step * height)
    strides = step, channels * dtype.itemsize, dtype.itemsize
    pixels = np.ndarray((height, width, channels), dtype, message.data, strides=strides)
    if step % dtype.itemsize:
        pixels = pixels.copy()
    return pixels[..., 0] if channels == 1 else pixels


def _check_length(message: Any, needed: int) -> None:
    if len(message.data) < needed:
        raise HeadPoseError(
            f"The frame has {len(message.data)} bytes, but its step and height need {needed}. "
            "Check the publisher."
        )


def _planar_frame(message: Any, encoding: str) -> Frame:
    width, height, step = message.width, message.height, message.step
    planes = 3.0 if encoding == "nv24" else 1.5
    # Some drivers count the colour plane into step, so that step x height is the whole length.
    if step >= width * planes and len(message.data) < step * height * planes:
        step = int(step / planes)
    luma = _rows(message, "u1", 1, step)
    _check_length(message, int(step * height * planes))

    def to_bgr(_: np.ndarray) -> np.ndarray:
        if encoding == "nv24":
            shape, strides = (height, width, 2), (2 * step, 2, 1)
        else:
            shape, strides = (height // 2, width // 2, 2), (step, 2, 1)
        chroma = np.ndarray(shape, np.uint8, message.data, step * height, strides)
        u, v = cv2.split(cv2.resize(chroma, (width, height)))
        if encoding == "nv21":
            u, v = v, u
        return cv2.cvtColor(cv2.merge([luma, v, u]), cv2.COLOR_YCrCb2BGR)

    return Frame(luma, to_bgr=to_bgr)


def frame_from_image(message: Any) -> Frame:
    encoding = _ALIASES.get(message.encoding.lower(), message.encoding.lower())
    kind = "u2" if encoding.endswith("16") else "u1"
    if encoding in _INTERLEAVED:
        channels, to_gray, to_bgr = _INTERLEAVED[encoding]
        if channels == 2 and message.width % 2:
            raise HeadPoseError(f"{encoding} cannot be {message.width} wide. Check the publisher.")
        return frame_of(_rows(message, kind, channels, message.step), to_gray, to_bgr)
    if encoding in _BAYER:
        to_gray, to_bgr = (
            converter(getattr(cv2, f"COLOR_Bayer{_BAYER[encoding]}2{to}")) for to in ("GRAY", "BGR")
        )
        return frame_of(_rows(message, kind, 1, message.step), unchanged, to_bgr, unpack=to_gray)
    if encoding in _PLANAR:
        return _planar_frame(message, encoding)
    raise HeadPoseError(
        f"The encoding '{message.encoding}' is not supported. "
        "Publish bgr8, rgb8, mono8, mono16, yuyv, uyvy, nv12, nv21, nv24 or Bayer."
    )


def depth_from_image(message: Any) -> np.ndarray:
    """Millimetres as uint16, or metres as float32."""
    kind = _DEPTH_TYPES.get(message.encoding.lower())
    if kind is None:
        raise HeadPoseError(f"The depth image is '{message.encoding}'. Publish 16UC1 or 32FC1.")
    return _rows(message, kind, 1, message.step)
