"""A camera's geometry: from rays in the optical frame to pixels, and back."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import intrinsics_from_info
from headpose_ros.geometry.calibration_files import read_calibration
from headpose_ros.geometry.rotations import Vector, unit

DEFAULT_FOV = 60.0
# How many coefficients each model can use.
DISTORTION_MODELS = {"plumb_bob": 8, "rational_polynomial": 8, "equidistant": 4}


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, with (0, 0) at the centre of the top left pixel.

    A camera that is not `calibrated` has a guessed focal length, and widens the covariance.
    A width of 0 means that the intrinsics are for whatever size the frames have.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()
    calibrated: bool = True

    def __post_init__(self) -> None:
        numbers = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not all(map(math.isfinite, numbers)) or min(self.fx, self.fy) <= 0:
            raise HeadPoseError(
                "The calibration has a focal length of zero, or numbers that are not finite. "
                "Calibrate the camera again, or give its field of view instead."
            )
        if self.model not in DISTORTION_MODELS:
            raise HeadPoseError(
                f"The distortion model '{self.model}' is not supported. "
                f"Use one of {', '.join(DISTORTION_MODELS)}, or a rectified image."
            )
        if any(self.distortion[DISTORTION_MODELS[self.model] :]):
            raise HeadPoseError(
                f"{self.model} takes at most {DISTORTION_MODELS[self.model]} coefficients, not "
                f"{len(self.distortion)}. Correct the model's name, or use a rectified image."
            )

    @classmethod
    def from_fov(cls, width: int, height: int, fov: float = DEFAULT_FOV) -> Camera:
        """A lens with no distortion that sees `fov` degrees from left to right."""
        if not 0 < fov < 180:
            raise HeadPoseError(f"The field of view is {fov}. Give degrees between 0 and 180.")
        if min(width, height) <= 0:
            raise HeadPoseError(f"The camera's size is {width}x{height}. Give the frames' size.")
        focal = width / 2 / math.tan(math.radians(fov) / 2)
        cx, cy = (width - 1) / 2, (height - 1) / 2
        return cls(width, height, fx=focal, fy=focal, cx=cx, cy=cy, calibrated=False)

    @classmethod
    def from_yaml(cls, path: str | Path, rectified: bool = False) -> Camera:
        """Reads a calibration file of ROS, OpenCV or Kalibr, in YAML or their other forms."""
        intrinsics = read_calibration(Path(path).expanduser(), rectified)
        try:
            return cls(**intrinsics)
        except HeadPoseError as error:
            raise HeadPoseError(f"{path}: {error}") from None

    @classmethod
    def from_info(cls, info: Any, rectified: bool = False) -> Camera:
        """Reads a sensor_msgs/CameraInfo."""
        return cls(**intrinsics_from_info(info, rectified))

    def resized(self, width: int, height: int) -> Camera:
        """The same lens for frames of another size.

        Pixels keep their shape: a mode of another aspect ratio is taken to be the middle of the
        calibrated view, as it is on most sensors.
        """
        if (width, height) == (self.width, self.height):
            return self
        if not self.width or not self.height:
            return replace(self, width=width, height=height)
        zoom = max(width / self.width, height / self.height)
        cx = (self.cx - (self.width - 1) / 2) * zoom + (width - 1) / 2
        cy = (self.cy - (self.height - 1) / 2) * zoom + (height - 1) / 2
        fx, fy = self.fx * zoom, self.fy * zoom
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)

    @cached_property
    def is_pinhole(self) -> bool:
        return self.model != "equidistant" and not any(self.distortion)

    @cached_property
    def _coefficients(self) -> tuple[float, ...]:
        return (*self.distortion, *(0.0,) * 8)[:8]

    def _radial_gain(self, squared: Any) -> Any:
        if self.model == "equidistant":
            k1, k2, k3, k4 = self._coefficients[:4]
            return 1 + squared * (k1 + squared * (k2 + squared * (k3 + squared * k4)))
        k1, k2, _, _, k3, k4, k5, k6 = self._coefficients
        above = 1 + squared * (k1 + squared * (k2 + squared * k3))
        return above / (1 + squared * (k4 + squared * (k5 + squared * k6)))

    @cached_property
    def _fold(self) -> float:
        """The squared radius past which the polynomial turns back and no longer fits any lens."""
        radii = np.linspace(0, 4, 801)
        with np.errstate(all="ignore"):
            rising = np.diff(radii * self._radial_gain(radii**2)) > 1e-4
        return float(radii[-1 if rising.all() else rising.argmin()] ** 2)

    def project(self, x: Any, y: Any, z: Any) -> tuple[Any, Any]:
        """Pixels of points in the optical frame, given as floats or as arrays."""
        if self.is_pinhole and type(z) is float and z > 1e-6:
            # The usual case, a dozen times for each head in each frame.
            return self.fx * x / z + self.cx, self.fy * y / z + self.cy
        if self.model == "equidistant":
            off_axis = (x * x + y * y) ** 0.5 + 1e-12
            angle = np.arctan2(off_axis, z)
            gain = self._radial_gain(np.minimum(angle * angle, self._fold)) * angle / off_axis
            return self.fx * gain * x + self.cx, self.fy * gain * y + self.cy
        # max(z, 1e-6) for floats and arrays alike: what is behind the lens lands far outside.
        depth = (z + abs(z)) / 2 + 1e-6 * (z < 1e-6)
        x, y = x / depth, y / depth
        if not self.is_pinhole:
            squared = x * x + y * y
            held = np.minimum(squared, self._fold)
            gain, fade = self._radial_gain(held), (held + 1e-12) / (squared + 1e-12)
            p1, p2 = self._coefficients[2:4]
            x, y = (
                x * gain + fade * (2 * p1 * x * y + p2 * (squared + 2 * x * x)),
                y * gain + fade * (2 * p2 * x * y + p1 * (squared + 2 * y * y)),
            )
        return self.fx * x + self.cx, self.fy * y + self.cy

    def ray(self, u: float, v: float) -> Vector:
        """The unit vector that projects to a pixel."""
        x, y = (u - self.cx) / self.fx, (v - self.cy) / self.fy
        if self.is_pinhole:
            return unit((x, y, 1.0))
        # Newton's method on angles off the axis, which also reach past 90 degrees.
        radius = math.hypot(x, y) + 1e-12
        start = min(radius, 2.0) if self.model == "equidistant" else math.atan(radius)
        a, b, nudge = x / radius * start, y / radius * start, 1e-6
        for _ in range(30):
            (u0, v0), (u1, v1), (u2, v2) = (
                self.project(*_off_axis(*at)) for at in ((a, b), (a + nudge, b), (a, b + nudge))
            )
            determinant = ((u1 - u0) * (v2 - v0) - (u2 - u0) * (v1 - v0)) / nudge
            if math.hypot(u - u0, v - v0) < 1e-3 or not determinant:
                break
            step_a = ((u - u0) * (v2 - v0) - (v - v0) * (u2 - u0)) / determinant
            step_b = ((v - v0) * (u1 - u0) - (u - u0) * (v1 - v0)) / determinant
            damping = min(1.0, 0.1 / (math.hypot(step_a, step_b) + 1e-12))
            a, b = float(a + damping * step_a), float(b + damping * step_b)
        return _off_axis(a, b)


def _off_axis(a: float, b: float) -> Vector:
    angle = math.hypot(a, b) + 1e-12
    return a * math.sin(angle) / angle, b * math.sin(angle) / angle, math.cos(angle)
