"""Writes the head that RViz shows: `python scripts/head_meshes.py meshes`.

Lengths are in millimetres until they are written, in the face frame: x out of the face, y to the
person's left and z up, from between the eyes.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

# Level slices through the head and neck: height, front, back and half width.
SLICES = np.array(
    [
        (-160, -45, -135, 46),
        (-130, -38, -134, 46),
        (-117, -22, -134, 47),
        (-112, 2, -135, 48),
        (-100, 13, -137, 52),
        (-80, 16, -143, 60),
        (-55, 17, -158, 67),
        (-25, 14, -174, 72),
        (0, 10, -183, 74),
        (20, 16, -186, 76),
        (50, 10, -182, 75),
        (75, -3, -169, 67),
        (95, -24, -149, 52),
        (108, -52, -121, 30),
        (113, -85, -87, 1),
    ],
    float,
)
AROUND = np.linspace(0, 2 * np.pi, 24, endpoint=False)


class Part(NamedTuple):
    points: np.ndarray
    triangles: np.ndarray


def tube(rings: np.ndarray) -> Part:
    """Joins rings of points, given from the bottom up and anticlockwise from above."""
    index = np.arange(rings.shape[0] * rings.shape[1]).reshape(rings.shape[:2])
    after = np.roll(index, -1, axis=1)
    lower = np.stack([index[:-1], after[:-1], after[1:]], axis=-1)
    upper = np.stack([index[:-1], after[1:], index[1:]], axis=-1)
    return Part(rings.reshape(-1, 3), np.concatenate([lower, upper]).reshape(-1, 3))


def on_the_skin(heights: np.ndarray, angles: np.ndarray, lift: float = 0.0) -> np.ndarray:
    levels, *measures = SLICES.T
    front, back, half_width = (np.interp(heights, levels, measure) for measure in measures)
    x = (front + back) / 2 + ((front - back) / 2 + lift) * np.cos(angles)
    y = (half_width + lift) * np.sin(angles)
    return np.stack(np.broadcast_arrays(x, y, heights), axis=-1)


def ellipsoid(centre: tuple, radii: tuple, pitch: float = 0.0, yaw: float = 0.0) -> Part:
    latitude = np.linspace(-1.55, 1.55, 7)[:, None]
    longitude = AROUND[::3]
    x, y = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude)
    x, y, z = (axis * radius for axis, radius in zip((x, y, np.sin(latitude)), radii))
    x, z = x * np.cos(pitch) + z * np.sin(pitch), z * np.cos(pitch) - x * np.sin(pitch)
    x, y = x * np.cos(yaw) - y * np.sin(yaw), y * np.cos(yaw) + x * np.sin(yaw)
    return tube(np.stack([x, y, z], axis=-1) + centre)


def skin() -> list[Part]:
    rings = on_the_skin(SLICES[:, :1], AROUND)
    closed_neck = rings[:1] * (0.01, 0.01, 1) + (-90, 0, 0)
    parts = [tube(np.concatenate([closed_neck, rings]))]
    parts.append(ellipsoid((19, 0, -20), (12, 9, 28), pitch=-0.45))
    parts.append(ellipsoid((21, 0, -36), (13, 17, 9)))
    for side in (-1, 1):
        parts.append(ellipsoid((-86, side * 78, -14), (17, 7, 30), pitch=-0.2, yaw=-side * 0.55))
    return parts


def features() -> list[Part]:
    degrees_from_the_nose = np.degrees(np.abs(np.angle(np.exp(1j * AROUND))))
    hairline = np.interp(
        degrees_from_the_nose, (0, 45, 75, 100, 130, 180), (62, 58, 18, 20, -42, -60)
    )
    heights = hairline + (113 - hairline) * np.sin(np.linspace(0, np.pi / 2, 10))[:, None]
    hair = on_the_skin(heights, AROUND, lift=6) + np.array((0, 0, 4))
    hair[0] = on_the_skin(hairline, AROUND)
    hair[-1] = (-86, 0, 118)
    parts = [tube(hair), ellipsoid((13, 0, -68), (6, 25, 4.5))]
    for side in (-1, 1):
        parts.append(ellipsoid((1, side * 31, 0), (5, 13, 7), yaw=side * 0.5))
        parts.append(ellipsoid((6, side * 32, 20), (4, 19, 3), yaw=side * 0.55))
    return parts


def as_obj(parts: list[Part]) -> str:
    starts = np.cumsum([0, *(len(part.points) for part in parts)])
    points = np.concatenate([part.points for part in parts]) / 1000
    triangles = np.concatenate([part.triangles + start for part, start in zip(parts, starts)])
    first, second, third = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles.T, np.cross(second - first, third - first))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    lines = ["# Made by scripts/head_meshes.py"]
    lines += ["v {:.4f} {:.4f} {:.4f}".format(*point) for point in points]
    lines += ["vn {:.2f} {:.2f} {:.2f}".format(*normal) for normal in normals]
    lines += [f"f {a}//{a} {b}//{b} {c}//{c}" for a, b, c in triangles + 1]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "head.obj").write_text(as_obj(skin()))
    (folder / "features.obj").write_text(as_obj(features()))
