"""Brings the metadata of a model from an earlier release up to today's version."""

from __future__ import annotations

from typing import Any

from headpose_ros.inference import outputs

_WIDTHS = {
    "back": 3,
    "down": 3,
    "eye_point": 2,
    "log_zoom": 1,
    "face_logit": 1,
    "log_deviation": 3,
    "box_logit": 1,
    "box_offset": 2,
    "box_log_size": 2,
}
# Version 1 ran every pose model with one of these, by whether it tracks.
TRACKING_SEARCH = {
    "detector_weight": 1.3,
    "offset": -2.25,
    "best_face_logit": 5.25,
    "routine_face_logit": 4.5,
    "settling_gain": 5.0,
    "close_look_gain": 2.0,
}
DETECTOR_ONLY_SEARCH = {"detector_weight": 2.1, "offset": -0.6}


def from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 has all its outputs side by side in one tensor. `columns` says where each is."""
    info: dict[str, Any] = stored | {"format_version": 2}
    described: dict[str, Any]
    if info["kind"] == "pose":
        tracking = info.pop("tracking")
        described = outputs.pose_outputs(tracking, classes=bool(info["classes"]))
        info["search"] = TRACKING_SEARCH if tracking else DETECTOR_ONLY_SEARCH
    elif info["kind"] == "detector":
        described = outputs.DETECTOR
    else:
        described = outputs.OWN_CLASSES
    info["outputs"], info["columns"] = described, {}
    start = 0
    for name in described:
        stop = start + (len(info["classes"]) if name == "class_logits" else _WIDTHS[name])
        info["columns"][name] = start, stop
        start = stop
    return info
