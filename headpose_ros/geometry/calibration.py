"""Cameras from what ROS says of them: CameraInfo messages and the calibrator's YAML files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.support.yaml_file import read_yaml

_MODEL_NAMES = {"": "plumb_bob", "none": "plumb_bob", "fisheye": "equidistant"}


def is_rectified(topic: str) -> bool:
    return any(part == "rect" or part.startswith("image_rect") for part in topic.split("/"))


def camera_info_topic(image_topic: str) -> str:
    """The image's sibling, as image_transport names it."""
    parent, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{parent}{slash}camera_info"


def _camera(
    size: tuple[int, int],
    k: Sequence[float],
    p: Sequence[float],
    model: str,
    d: Sequence[float],
    rectified: bool,
) -> Camera:
    """Raw images take K and D, and rectified ones P. Either stands in when the other is unset."""
    if p[0] > 0 and (rectified or not k[0] > 0):
        return Camera(*size, p[0], p[5], p[2], p[6])
    if not k[0] > 0:
        raise HeadPoseError("The camera is uncalibrated: K and P are unset. Calibrate it.")
    model = _MODEL_NAMES.get(model.strip().lower(), model.strip().lower())
    if rectified or (model != "equidistant" and not any(d)):
        return Camera(*size, k[0], k[4], k[2], k[5])
    return Camera(*size, k[0], k[4], k[2], k[5], model, tuple(d))


def camera_from_info(info: Any, rectified: bool) -> Camera:
    """`info` is a CameraInfo of ROS 2, or of ROS 1 with its capital letters."""
    k, p, d = (
        np.asarray(getattr(info, name if hasattr(info, name) else name.upper()), float).tolist()
        for name in "kpd"
    )
    camera = _camera((info.width, info.height), k, p, info.distortion_model, d, rectified)
    roi, across, down = info.roi, max(1, info.binning_x), max(1, info.binning_y)
    return replace(
        camera,
        width=(roi.width or info.width) // across,
        height=(roi.height or info.height) // down,
        fx=camera.fx / across,
        fy=camera.fy / down,
        cx=(camera.cx - roi.x_offset + 0.5) / across - 0.5,
        cy=(camera.cy - roi.y_offset + 0.5) / down - 0.5,
    )


def _numbers(fields: dict[str, Any], name: str, count: int | None) -> list[float]:
    if name not in fields:
        return [0.0] * (count or 0)
    value = fields[name].get("data") if isinstance(fields[name], dict) else fields[name]
    try:
        numbers = [float(number) for number in (value if isinstance(value, list) else [value])]
    except (TypeError, ValueError):
        raise HeadPoseError(f"{name} holds something that is not a number. Correct it.") from None
    if count not in (None, len(numbers)):
        raise HeadPoseError(f"{name} has {len(numbers)} numbers. Give {count}.")
    return numbers


def read_calibration(path: Path, rectified: bool) -> Camera:
    fields = {str(name).lower(): value for name, value in read_yaml(path.expanduser()).items()}
    try:
        for name in ("camera_matrix", "distortion_coefficients", "image_width", "image_height"):
            if name not in fields:
                raise HeadPoseError(f"{name} is missing. Give a file from ROS's camera calibrator.")
        (width,), (height,) = (_numbers(fields, f"image_{side}", 1) for side in ("width", "height"))
        if not (width.is_integer() and height.is_integer() and min(width, height) >= 0):
            raise HeadPoseError("image_width or image_height is not a size. Give whole pixels.")
        return _camera(
            (int(width), int(height)),
            _numbers(fields, "camera_matrix", 9),
            _numbers(fields, "projection_matrix", 12),
            str(fields.get("distortion_model") or ""),
            _numbers(fields, "distortion_coefficients", None),
            rectified,
        )
    except HeadPoseError as error:
        raise HeadPoseError(f"{path}: {error}") from None
