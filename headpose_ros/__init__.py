"""Where people's heads are and where they face, from any camera."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.events.event import Event
from headpose_ros.events.monitor import AttentionMonitor
from headpose_ros.events.teaching import taught_direction
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Transform
from headpose_ros.geometry.shapes import Direction, Rectangle, Sphere
from headpose_ros.tracking.head import Head

if TYPE_CHECKING:
    from headpose_ros.tracking.tracker import HeadTracker

__all__ = [
    "AttentionMonitor",
    "Camera",
    "Direction",
    "Event",
    "Head",
    "HeadPoseError",
    "HeadTracker",
    "Rectangle",
    "Sphere",
    "Transform",
    "taught_direction",
]

# ONNX Runtime's builds report to Microsoft unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """The tracker is imported late, so that `headpose doctor` runs where OpenCV does not."""
    if name == "HeadTracker":
        return importlib.import_module("headpose_ros.tracking.tracker").HeadTracker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
