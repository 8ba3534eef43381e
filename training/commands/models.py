"""Sorts the models named on a command line by what they are."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.onnxruntime import CpuNetwork

_SETTING_OF_ROLE = {
    "pose": "pose_model",
    "detector": "detector_model",
    "classifier": "attention_model",
}


def onnx_files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the ONNX files in it."""
    files = []
    for path in paths:
        found = sorted(path.glob("*.onnx")) if path.is_dir() else [path]
        if not found:
            raise HeadPoseError(f"{path} has no ONNX file. Run `python -m training export {path}`.")
        files += found
    return files


def models_by_role(paths: Iterable[Path]) -> dict[str, Path]:
    """Keyword arguments for `HeadTracker`."""
    roles: dict[str, Path] = {}
    for path in onnx_files(paths):
        role = _SETTING_OF_ROLE.get(CpuNetwork(path).model.role)
        if role is None:
            raise HeadPoseError(f"{path} is not one of our models. Give one that `export` made.")
        if role in roles:
            raise HeadPoseError(f"{roles[role]} and {path} are both a {role}. Give one of them.")
        roles[role] = path
    return roles
