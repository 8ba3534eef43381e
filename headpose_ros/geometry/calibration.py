"""A lens's numbers, from CameraInfo messages and the calibrator's YAML files."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from headpose_ros.errors import HeadPoseError

# Keyword arguments for `Camera`.
Intrinsics = dict[str, Any]
# What drivers, Kalibr and RealSense's recorder call the two models.
_MODEL_NAMES = {
    **dict.fromkeys(("", "none", "radtan", "brown conrady"), "plumb_bob"),
    **dict.fromkeys(("modified brown conrady", "inverse brown conrady"), "plumb_bob"),
    **dict.fromkeys(("fisheye", "equi", "kannala brandt4"), "equidistant"),
}


def is_rectified(topic: str) -> bool:
    return any(part == "rect" or part.startswith("image_rect") for part in topic.split("/"))


def camera_info_topic(image_topic: str) -> str:
    """The image's sibling, as image_transport names it."""
    parent, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{parent}{slash}camera_info"


class UncalibratedError(HeadPoseError):
    """The camera says plainly that it has no calibration."""


def _lens(
    *, k: Sequence[float], p: Sequence[float], model: str, d: Sequence[float], rectified: bool
) -> Intrinsics:
    """Raw images take K and D, and rectified ones P. Either stands in when the other is unset."""
    if p[0] > 0 and (rectified or not k[0] > 0):
        return {"fx": p[0], "fy": p[5], "cx": p[2], "cy": p[6]}
    if not k[0] > 0:
        raise UncalibratedError("The camera is uncalibrated: K and P are unset. Calibrate it.")
    pinhole: Intrinsics = {"fx": k[0], "fy": k[4], "cx": k[2], "cy": k[5]}
    model = _MODEL_NAMES.get(model.strip().lower(), model.strip().lower())
    if rectified or (model != "equidistant" and not any(d)):
        return pinhole
    return pinhole | {"model": model, "distortion": tuple(d)}


def intrinsics_from_info(info: Any, rectified: bool) -> Intrinsics:
    """`info` is a CameraInfo of ROS 2, or of ROS 1 with its capital letters."""
    k, p, d = (
        np.asarray(getattr(info, name if hasattr(info, name) else name.upper()), float).tolist()
        for name in "kpd"
    )
    lens = _lens(k=k, p=p, model=info.distortion_model, d=d, rectified=rectified)
    roi, across, down = info.roi, max(1, info.binning_x), max(1, info.binning_y)
    return lens | {
        "width": (roi.width or info.width) // across,
        "height": (roi.height or info.height) // down,
        "fx": lens["fx"] / across,
        "fy": lens["fy"] / down,
        "cx": (lens["cx"] - roi.x_offset + 0.5) / across - 0.5,
        "cy": (lens["cy"] - roi.y_offset + 0.5) / down - 0.5,
    }


def numbers_in(fields: dict[str, Any], name: str, count: int | None) -> list[float]:
    if name not in fields:
        return [0.0] * (count or 0)
    value = fields[name].get("data") if isinstance(fields[name], dict) else fields[name]
    try:
        numbers = [float(number) for number in (value if isinstance(value, list) else [value])]
    except (TypeError, ValueError):
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise HeadPoseError(f"{name} holds something that is not a number. Correct it.")
    if count not in (None, len(numbers)):
        raise HeadPoseError(f"{name} has {len(numbers)} numbers. Give {count}.")
    return numbers


def intrinsics_from_fields(fields: dict[str, Any], rectified: bool) -> Intrinsics:
    """`fields` is what a YAML file of ROS's calibrator holds."""
    for name in ("camera_matrix", "distortion_coefficients", "image_width", "image_height"):
        if name not in fields:
            raise HeadPoseError(f"{name} is missing. Give a file from ROS, OpenCV or Kalibr.")
    (width,) = numbers_in(fields, "image_width", 1)
    (height,) = numbers_in(fields, "image_height", 1)
    if not (width.is_integer() and height.is_integer() and min(width, height) >= 0):
        raise HeadPoseError("image_width or image_height is not a size. Give whole pixels.")
    lens = _lens(
        k=numbers_in(fields, "camera_matrix", 9),
        p=numbers_in(fields, "projection_matrix", 12),
        model=str(fields.get("distortion_model") or ""),
        d=numbers_in(fields, "distortion_coefficients", None),
        rectified=rectified,
    )
    return lens | {"width": int(width), "height": int(height)}
