"""Virtual cameras aimed at heads, and the crops that they see.

A crop through such a camera looks the same wherever the head is in the frame and whatever the
lens, and the network's answer is rotated back into the real camera's frame.
"""

from __future__ import annotations

from functools import lru_cache
from math import atan2, cos, hypot, sin
from typing import Any, NamedTuple

import cv2
import numpy as np

from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import IDENTITY, Quaternion, Vector
from headpose_ros.imaging.frame import Bounds, Frame, Patch

# Lens distortion is computed on a grid of this many cells a side, and interpolated between.
_MESH = 8
_WIDEST = 2.5
_CORNERS = (-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)


class Scene(NamedTuple):
    """A frame, the lens that took it, and `mount`: an upright camera in the same place."""

    frame: Frame
    camera: Camera
    mount: Quaternion = IDENTITY


class View(NamedTuple):
    """A square pinhole camera: its `rotation` in the optical frame, and its side at depth one.

    `roll` is how far it has been turned from upright, to follow a tilted head.
    """

    rotation: Quaternion
    side: float
    roll: float = 0.0

    @property
    def direction(self) -> Vector:
        return rotations.rotate(self.rotation, (0.0, 0.0, 1.0))

    @property
    def upright(self) -> Quaternion:
        if not self.roll:
            return self.rotation
        return rotations.multiply(self.rotation, rotations.about_z(-self.roll))


def aim(direction: Vector, side: float, mount: Quaternion, roll: float = 0.0) -> View:
    """Pans, then tilts, so that what stands upright stays so. `mount` is the upright camera."""
    x, y, z = rotations.rotate(rotations.inverse(mount), direction)
    pan, tilt = atan2(x, z) / 2, atan2(-y, hypot(x, z)) / 2
    aimed = cos(pan) * sin(tilt), sin(pan) * cos(tilt), -sin(pan) * sin(tilt), cos(pan) * cos(tilt)
    rotation = rotations.multiply(mount, aimed)
    if roll:
        rotation = rotations.multiply(rotation, rotations.about_z(roll))
    return View(rotation, min(side, _WIDEST), roll)


def aim_at_box(box: Bounds, box_sides: float, camera: Camera, mount: Quaternion) -> View:
    x0, y0, x1, y1 = box
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    width = rotations.angle_between(camera.ray(x0, y), camera.ray(x1, y))
    top, bottom = camera.ray(x, y0), camera.ray(x, y1)
    side = max(width, rotations.angle_between(top, bottom), 1e-9) * box_sides
    return aim(camera.ray(x, y), side, mount)


def crop(frame: Frame, camera: Camera, view: View, size: int, height: int = 0) -> np.ndarray:
    """What `view` sees, anti-aliased. Past the frame's edge, the edge's pixels repeat.

    With a `height`, only that many of its middle rows.
    """
    height = height or size
    right, down, ahead = rotations.axes(view.rotation)
    right, down = rotations.scale(right, view.side), rotations.scale(down, view.side)
    us: Any
    vs: Any
    if camera.is_pinhole:
        # Only the rows that are wanted are read.
        aspect = height / size
        (rx, ry, rz), (dx, dy, dz), (ax, ay, az) = right, rotations.scale(down, aspect), ahead
        corners = [
            camera.project(ax + a * rx + b * dx, ay + a * ry + b * dy, az + a * rz + b * dz)
            for a, b in _CORNERS
        ]
        us, vs = zip(*corners)
        bounds = min(us), min(vs), max(us), max(vs)
    else:
        aspect = 1.0
        us, vs = camera.project(*(np.array([right, down, ahead]).T @ _mesh_nodes()))
        corners = [(us[node], vs[node]) for node in (0, _MESH + 1, -_MESH - 2, -1)]
        bounds = us.min(), vs.min(), us.max(), vs.max()
    (u0, v0), (u1, v1), (u2, v2), (u3, v3) = corners
    # Frame pixels for each crop pixel, from the area within the corners.
    step = (abs((u3 - u0) * (v2 - v1) - (u2 - u1) * (v3 - v0)) / (2 * aspect)) ** 0.5 / size
    step = min(step, max(frame.width, frame.height) / size)
    if not camera.is_pinhole:
        step *= _MESH / (_MESH + 1)

    # The frame is halved until steps are under two pixels, so bilinear sampling skips nothing.
    patch = frame.patch(bounds, 1 << int(step / 2).bit_length())
    if camera.is_pinhole:
        return _warp(patch, camera, (right, down, ahead), size, height)
    top = (size - height) // 2
    return _remap(patch, us, vs, size)[top : top + height]


def _warp(
    patch: Patch, camera: Camera, axes: tuple[Vector, ...], size: int, height: int
) -> np.ndarray:
    (rx, ry, rz), (dx, dy, dz), (ax, ay, az) = axes
    left, top = (1 - size) / (2 * size), (1 - height) / (2 * size)
    x, y, z = ax + left * rx + top * dx, ay + left * ry + top * dy, az + left * rz + top * dz
    fx, cx = camera.fx / patch.step_x, (camera.cx - patch.x) / patch.step_x
    fy, cy = camera.fy / patch.step_y, (camera.cy - patch.y) / patch.step_y
    homography = np.array(
        (
            (fx * rx + cx * rz, fx * dx + cx * dz, (fx * x + cx * z) * size),
            (fy * ry + cy * rz, fy * dy + cy * dz, (fy * y + cy * z) * size),
            (rz, dz, z * size),
        )
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(
        patch.pixels, homography, (size, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


@lru_cache(maxsize=1)
def _mesh_nodes() -> np.ndarray:
    """Cell centres with one more ring outside, since cv2.resize does not extrapolate."""
    across, down = np.meshgrid(*[(np.arange(-1, _MESH + 1) + 0.5) / _MESH - 0.5] * 2)
    return np.stack([across.ravel(), down.ravel(), np.ones(across.size)])


def _remap(patch: Patch, us: np.ndarray, vs: np.ndarray, size: int) -> np.ndarray:
    cell = -(-size // _MESH)
    maps = []
    for nodes in ((us - patch.x) / patch.step_x, (vs - patch.y) / patch.step_y):
        coarse = nodes.clip(-1e4, 1e4).astype(np.float32).reshape(_MESH + 2, -1)
        maps.append(cv2.resize(coarse, None, fx=cell, fy=cell)[cell:-cell, cell:-cell])
    pixels = cv2.remap(
        patch.pixels, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return pixels if len(pixels) == size else cv2.resize(pixels, (size, size))


def crops(scene: Scene, views: list[View], channels: int, size: int, height: int = 0) -> np.ndarray:
    """A network's input: (views, channels, height or size, size), in gray or BGR."""
    frame = scene.frame if channels == 1 else scene.frame.colour()
    batch = np.empty((len(views), channels, height or size, size), np.uint8)
    # The smallest face first: a JPEG is then decoded once, at the detail that this one needs.
    for index in sorted(range(len(views)), key=lambda index: views[index].side):
        pixels = crop(frame, scene.camera, views[index], size, height)
        batch[index] = pixels if channels == 1 else pixels.transpose(2, 0, 1)
    return batch
