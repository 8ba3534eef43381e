"""Opens the ONNX models that a command names, and sorts them by what they are."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from headpose_ros import HeadPoseError
from training.runtime import CpuNetwork, Detector, PoseEstimator, make_detector

_SETTING_OF_ROLE = {
    "pose": "pose_model",
    "head": "head_model",
    "eyes": "eyes_model",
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


def load_detector(path: Path) -> Detector:
    network = CpuNetwork(path)
    if network.model.role != "detector":
        raise HeadPoseError(f"{path} is not a face detector. Give one as --detector.")
    return make_detector(network)


def load_judge(path: Path) -> PoseEstimator:
    network = CpuNetwork(path)
    if network.model.role not in ("pose", "head") or not PoseEstimator(network).tracks:
        raise HeadPoseError(
            f"{path} cannot tell faces from other things. Give an lwposr-fast or -head model."
        )
    return PoseEstimator(network)
