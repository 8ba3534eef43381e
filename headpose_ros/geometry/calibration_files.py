"""Calibration files as the common tools write them."""

from __future__ import annotations

import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import (
    Intrinsics,
    intrinsics_from_fields,
    intrinsics_from_info,
    numbers_in,
)
from headpose_ros.support.yaml_file import read_settings_bytes, read_yaml

_INI_NAMES = {
    "width": "image_width",
    "height": "image_height",
    "camera matrix": "camera_matrix",
    "distortion": "distortion_coefficients",
    "projection": "projection_matrix",
}
_FOUR_COEFFICIENTS = (
    "Its four distortion coefficients could be a fisheye's or a plain lens's. Use a YAML file that "
    "has distortion_model: equidistant, or plumb_bob."
)


def read_calibration(path: Path, rectified: bool) -> Intrinsics:
    text = read_settings_bytes(path).decode("utf-8-sig", errors="replace").strip()
    is_opencv = text.startswith(("%YAML:", "<")) or "opencv-matrix" in text
    is_ini = re.search(r"^\s*\[image\]", text, re.MULTILINE | re.IGNORECASE)
    stored = {} if is_opencv or is_ini else read_yaml(path)
    try:
        if is_opencv or is_ini:
            stored = _opencv_fields(text) if is_opencv else _ini_fields(text)
            coefficients = numbers_in(stored, "distortion_coefficients", None)
            if len(coefficients) == 4 and any(coefficients) and "distortion_model" not in stored:
                raise HeadPoseError(_FOUR_COEFFICIENTS)
        fields = {str(name).lower(): value for name, value in stored.items()}
        if "k" in fields:
            return intrinsics_from_info(_echoed_info(fields), rectified)
        if "cam0" in fields:
            fields = _kalibr_fields(fields)
        return intrinsics_from_fields(fields, rectified)
    except HeadPoseError as error:
        raise HeadPoseError(f"{path}: {error}") from None


def _opencv_fields(text: str) -> dict[str, Any]:
    import cv2

    fields: dict[str, Any] = {}
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        root = storage.root()
        for name in root.keys():  # noqa: SIM118 - it is no dict.
            node = root.getNode(name)
            if node.isString():
                fields[name.lower()] = node.string()
            elif node.isInt() or node.isReal():
                fields[name.lower()] = node.real()
            elif node.isMap() and (matrix := node.mat()) is not None:
                fields[name.lower()] = matrix.ravel().tolist()
    except (cv2.error, SystemError):
        raise HeadPoseError("It looks like OpenCV's form, but OpenCV cannot read it.") from None
    if "fisheye_model" in fields:
        fields["distortion_model"] = "equidistant" if fields["fisheye_model"] else "plumb_bob"
    return fields


def _ini_fields(text: str) -> dict[str, Any]:
    """The Videre form of ost.txt: each name on a line, and its numbers on the lines below."""
    fields: dict[str, Any] = {}
    numbers: list[str] = []
    for line in text.lower().splitlines():
        words = re.split("[#;]", line)[0].split()
        name = _INI_NAMES.get(" ".join(words))
        if name in fields:
            raise HeadPoseError("This INI file holds two cameras. Keep one, or give its YAML file.")
        if words and not re.match(r"[-+.\d]", words[0]):
            numbers = []
            if name:
                fields[name] = numbers
        else:
            numbers += words
    return fields


def _echoed_info(fields: dict[str, Any]) -> SimpleNamespace:
    """What `ros2 topic echo` or `rostopic echo` prints of a CameraInfo."""
    roi = fields["roi"] if isinstance(fields.get("roi"), dict) else {}

    def whole(source: dict[str, Any], *names: str) -> dict[str, int]:
        return {name: round(numbers_in(source, name, 1)[0]) for name in names}

    return SimpleNamespace(
        k=numbers_in(fields, "k", 9),
        p=numbers_in(fields, "p", 12),
        d=numbers_in(fields, "d", None),
        distortion_model=str(fields.get("distortion_model") or ""),
        roi=SimpleNamespace(**whole(roi, "x_offset", "y_offset", "width", "height")),
        **whole(fields, "width", "height", "binning_x", "binning_y"),
    )


def _kalibr_fields(chain: dict[str, Any]) -> dict[str, Any]:
    camera = chain["cam0"]
    if "cam1" in chain:
        raise HeadPoseError("This Kalibr file holds several cameras. Keep one, named cam0.")
    if not isinstance(camera, dict) or camera.get("camera_model") != "pinhole":
        raise HeadPoseError("Of Kalibr's camera models, only pinhole is supported. Use that one.")
    fx, fy, cx, cy = numbers_in(camera, "intrinsics", 4)
    width, height = numbers_in(camera, "resolution", 2)
    return {
        "image_width": width,
        "image_height": height,
        "camera_matrix": [fx, 0, cx, 0, fy, cy, 0, 0, 1],
        "distortion_model": camera.get("distortion_model"),
        "distortion_coefficients": camera.get("distortion_coeffs", []),
    }
