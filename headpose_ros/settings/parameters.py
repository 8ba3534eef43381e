"""Every parameter of the tracker and the node."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import DEFAULT_FOV
from headpose_ros.geometry.rotations import Quaternion
from headpose_ros.geometry.shapes import CAMERA, Target, is_person_name
from headpose_ros.settings.declarations import declarations, declare, validate

WHOLE_IMAGE = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class AttentionSettings:
    attend_to: str = declare(
        "",
        "The targets that count as paying attention, as in `[road, mirror]`. "
        "Empty for `camera`, and any target that encloses the camera.",
        names=True,
        live=True,
    )
    engage_seconds: float = declare(
        1.0,
        "How long a look at an `attend_to` target makes someone `engaged`.",
        limits=(0.0, 3600.0),
        live=True,
    )
    distraction_seconds: float = declare(
        3.0,
        "How long a look away from those targets makes someone `distracted`.",
        limits=(0.0, 3600.0),
        live=True,
    )
    closed_seconds: float = declare(
        1.0, "How long the eyes must be shut for `eyes_closed`.", limits=(0.0, 3600.0), live=True
    )
    primary: str = declare(
        "nearest",
        "Whose pose and state are published. `engaged` prefers those who are to nearer people.",
        choices=("nearest", "engaged"),
        live=True,
    )
    targets: tuple[Target, ...] = ()

    def __post_init__(self) -> None:
        validate(self)

    @cached_property
    def attended(self) -> frozenset[str]:
        """The names in `attend_to`."""
        return frozenset(self.attend_to.split(",")) - {""}

    @cached_property
    def target_names(self) -> frozenset[str]:
        return frozenset(target.name for target in self.targets)

    @cached_property
    def doubt(self) -> str:
        """No error: a target may be taught later, and older files may name one like a person."""
        if taken := sorted(filter(is_person_name, self.target_names)):
            return f"The target '{taken[0]}' has a person's name, so that id is unused. Rename it."
        known = self.target_names | {CAMERA}
        if unknown := sorted(name for name in self.attended - known if not is_person_name(name)):
            return (
                f"attend_to names {', '.join(unknown)}, but the targets are "
                f"{', '.join(sorted(known))}. Correct the name, or add the target, as with "
                "`headpose teach`."
            )
        return ""


@dataclass(frozen=True)
class TrackerSettings(AttentionSettings):
    """The tracker has attention's settings too, since engagement can choose the primary head."""

    backend: str = declare(
        "auto",
        "Where the networks run. `auto` takes TensorRT when it works; `tensorrt` never falls back.",
        choices=("auto", "cpu", "tensorrt"),
    )
    threads: int = declare(1, "CPU threads for each network.", limits=(1, 64))
    pose_model: str = declare("", "An ONNX pose model of any preset. Empty for the bundled one.")
    detector_model: str = declare(
        "", "An ONNX face detector: ours, or libfacedetection's YuNet. Empty for the bundled one."
    )
    head_model: str = declare("", "An ONNX `lwposr-head` model. Empty for the bundled one.")
    eyes: bool = declare(True, "Whether to read where the eyes look, and whether they are open.")
    eyes_model: str = declare("", "An ONNX `eyes` model. Empty for the bundled one.")
    attention_model: str = declare("", "An ONNX classifier whose classes replace the usual ones.")
    fov: float = declare(
        DEFAULT_FOV,
        "Degrees that the image spans from left to right. Used while there is no calibration.",
        limits=(0.1, 179.0),
        live=True,
    )
    rotation: int = declare(
        0,
        "Degrees clockwise that would turn the image upright. Poses stay in the camera's frame.",
        choices=(0, 90, 180, 270),
        live=True,
    )
    min_face_size: float = declare(
        1 / 16,
        "The height of the smallest face to find, as a share of the frame's width. "
        "Halving it doubles the range, and makes each detection cost four times as much.",
        limits=(0.004, 1.0),
        live=True,
    )
    min_confidence: float = declare(
        0.8,
        "How sure a new head must be. Raising it gives fewer false heads and misses more faces.",
        limits=(0.001, 0.999),
        live=True,
    )
    max_faces: int = declare(
        100, "The most heads to report; the nearest faces are kept.", limits=(1, 1000), live=True
    )
    region: tuple[float, float, float, float] = declare(
        WHOLE_IMAGE,
        "x0, y0, x1, y1 as shares of the image. Heads whose middle is outside it are ignored.",
        live=True,
    )
    max_distance: float = declare(
        0.0,
        "Heads that are more metres away than this are ignored. 0 for no limit.",
        limits=(0.0, 1000.0),
        live=True,
    )
    faces_only: bool = declare(
        False, "Whether to leave out heads that are turned away. They keep their ids.", live=True
    )
    detection_interval: float = declare(
        0.25,
        "The most seconds between searches for new faces. Raising it saves CPU.",
        limits=(0.0, 10.0),
        live=True,
    )
    lost_seconds: float = declare(
        1.0,
        "How long a hidden head keeps its id. It is not reported meanwhile.",
        limits=(0.0, 3600.0),
        live=True,
    )
    remember_seconds: float = declare(
        10.0,
        "How long a head keeps its id while the camera looks away. It needs `fixed_frame`.",
        limits=(0.0, 3600.0),
        live=True,
    )
    smoothing: float = declare(
        1.0,
        "Raising it steadies the pose and adds lag. 0 turns smoothing off.",
        limits=(0.0, 10.0),
        live=True,
    )
    eye_span: float = declare(
        0.063,
        "Metres between the pupils. Distance from head size is proportional to it.",
        limits=(0.03, 0.1),
        live=True,
    )
    straight_ahead: tuple[float, float, float] = declare(
        (0.0, 0.0, 0.0),
        "Yaw, pitch and roll, in degrees, of a head that counts as `front`. "
        "With all three at 0, `front` is along the line of sight to the camera.",
        live=True,
    )
    gaze_deviation: float = declare(
        6.0,
        "Degrees by which eyes stray from where the head points. Raising it widens every target.",
        limits=(0.0, 45.0),
        live=True,
    )
    target_hold: float = declare(
        0.3,
        "Seconds that a head must be off its target before another is reported.",
        limits=(0.0, 10.0),
        live=True,
    )
    fixed_frame: str = declare(
        "",
        "A tf frame that stands still, such as `odom`. Tracks then allow for the camera's motion.",
        live=True,
    )

    def __post_init__(self) -> None:
        validate(self)
        x0, y0, x1, y1 = self.region
        if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
            raise HeadPoseError(
                f"region is {list(self.region)}. Give x0, y0, x1, y1 as shares of the image, "
                "from 0 to 1: [0.5, 0.0, 1.0, 1.0] is its right half."
            )

    @cached_property
    def mount(self) -> Quaternion:
        """An upright camera in the same place, in this camera's optical frame."""
        return rotations.about_z(-math.radians(self.rotation))

    @cached_property
    def tf_frames(self) -> list[str]:
        """The frames whose poses the tracker needs."""
        return sorted({self.fixed_frame, *(target.frame for target in self.targets)} - {""})

    @property
    def sideways(self) -> bool:
        return self.rotation % 180 != 0

    @cached_property
    def ahead(self) -> Quaternion | None:
        if not any(self.straight_ahead):
            return None
        turn = rotations.from_euler(*map(math.radians, self.straight_ahead))
        return rotations.multiply(rotations.FRONTAL, turn)

    @cached_property
    def least_evidence(self) -> float:
        return math.log(self.min_confidence / (1 - self.min_confidence))


@dataclass(frozen=True)
class NodeSettings:
    image: str = declare("image_raw", "The image topic: Image, or CompressedImage in JPEG or PNG.")
    camera_info: str = declare("", "The CameraInfo topic. Empty for the image's sibling.")
    depth: str = declare(
        "", "A depth topic aligned with the image: 16UC1, 32FC1 or compressedDepth. Empty for none."
    )
    source: str = declare(
        "", "A device, video, photo, URL or GStreamer pipeline to read instead of the image topic."
    )
    source_width: int = declare(
        0,
        "The width to ask of a `source` device. 0 for that of `calibration`, or else 640.",
        limits=(0, 8192),
    )
    source_height: int = declare(
        0,
        "The height to ask of a `source` device. 0 for that of `calibration`, or else 480.",
        limits=(0, 8192),
    )
    source_rate: float = declare(
        30.0, "The frames a second to ask of a `source` device.", limits=(1.0, 1000.0)
    )
    loop: bool = declare(True, "Whether a `source` file repeats. If not, the node ends with it.")
    frame_id: str = declare(
        "",
        "The optical frame of `source`, and of images that name none. "
        "Empty for `camera_optical_frame`, after the namespace if there is one.",
    )
    calibration: str = declare(
        "", "A calibration file from ROS, OpenCV or Kalibr. It overrides CameraInfo."
    )
    frozen_seconds: float = declare(
        0.8,
        "How long a camera may repeat one picture before it counts as frozen. 0 turns that off.",
        limits=(0.0, 3600.0),
        live=True,
    )
    publish_tf: bool = declare(True, "Whether to broadcast a frame for each head.", live=True)
    ros4hri: bool = declare(
        False, "Whether to publish REP-155's `/humans/faces` topics, which include face pictures."
    )
    autostart: bool = declare(True, "Whether to start active. If not, a lifecycle manager must.")

    def __post_init__(self) -> None:
        validate(self)


def values_of(settings: Any) -> dict[str, Any]:
    """By name. Given a class, its defaults."""
    return {field.name: getattr(settings, field.name) for field in fields(settings)}


def check_live(names: Any, settings_class: Any) -> None:
    for name, declaration in declarations(settings_class).items():
        if name in names and not declaration.live:
            raise HeadPoseError(f"{name} is only read at the start. Restart to change it.")
