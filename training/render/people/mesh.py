"""Parts, which are what gets drawn, and the simple surfaces that accessories are made of.

Lengths are eye spans from the eye point. x is the person's left, y is up and z is ahead.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull


@dataclass(frozen=True)
class Material:
    # An asset's name, "fabric-N", or "plain". "gray-" before an asset's name drops its hue.
    texture: str = "plain"
    gloss: float = 0.0
    opacity: float = 1.0
    # How bright it is in near infrared, and how much of its pattern shows there.
    infrared: float = 0.6
    infrared_pattern: float = 0.3
    # "solid"; "strands", with holes; "veil", which hides nothing; or "eye".
    kind: str = "solid"


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    material: Material
    # For each corner: position, normal, uv, colour, shade, lid and trunk, as in shaders.py.
    corners: np.ndarray
    triangles: np.ndarray

    @property
    def positions(self) -> np.ndarray:
        return self.corners[:, :3]


def make_part(
    name: str,
    material: Material,
    surface: Surface,
    *,
    colour: ArrayLike = 1.0,
    shade: ArrayLike = 1.0,
    lid: ArrayLike = 0.0,
    trunk: ArrayLike = 0.0,
) -> Part:
    """The keywords are for all vertices, or for each. Colours are BGR from 0 to 1.

    `lid` is the move that shuts the eyes. `trunk` is 0 for what turns with the head alone.
    """
    count = len(surface.vertices)
    used = np.zeros(len(surface.uvs), bool)
    used[surface.triangles] = True
    vertices = surface.corners[used]
    columns = [
        surface.vertices[vertices],
        surface.normals()[vertices],
        surface.uvs[used],
        np.broadcast_to(colour, (count, 3))[vertices],
        np.broadcast_to(shade, count)[vertices],
        np.broadcast_to(lid, (count, 3))[vertices],
        np.broadcast_to(trunk, count)[vertices],
    ]
    triangles = (used.cumsum() - 1)[surface.triangles].astype(np.int32)
    return Part(name, material, np.column_stack(columns).astype(np.float32), triangles)


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles index corners. A corner has a vertex and a texture coordinate."""

    vertices: np.ndarray
    corners: np.ndarray
    uvs: np.ndarray
    triangles: np.ndarray

    def where(self, kept: np.ndarray) -> Surface:
        """The triangles that touch a kept vertex."""
        first, second, third = kept[self.corners][self.triangles].T
        triangles = self.triangles[first | second | third]
        return Surface(self.vertices, self.corners, self.uvs, triangles)

    def normals(self) -> np.ndarray:
        indices = self.corners[self.triangles].T
        first, second, third = self.vertices.take(indices, axis=0)
        faces = np.cross(second - first, third - first)
        count = len(self.vertices)
        sums = [np.bincount(indices.ravel(), np.tile(axis, 3), count) for axis in faces.T]
        return unit(np.stack(sums, axis=1))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    return ((values - zero) / (one - zero)).clip(0, 1)


def sheet(points: np.ndarray) -> Surface:
    """A surface through a grid of points, of shape (rows, columns, 3)."""
    rows, columns = points.shape[:2]
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Surface(points.reshape(-1, 3), index.ravel(), uvs.reshape(-1, 2), triangles)


def joined(surfaces: list[Surface]) -> Surface:
    """One surface of several sheets."""
    starts = np.cumsum([0] + [len(surface.vertices) for surface in surfaces])
    return Surface(
        vertices=np.concatenate([surface.vertices for surface in surfaces]),
        corners=np.arange(starts[-1]),
        uvs=np.concatenate([surface.uvs for surface in surfaces]),
        triangles=np.concatenate([s.triangles + start for s, start in zip(surfaces, starts)]),
    )


def tube(path: np.ndarray, radius: ArrayLike, sides: int = 5) -> Surface:
    along = unit(np.gradient(path, axis=0))
    across = unit(np.cross(along, [0.13, 0.21, 1.0]))
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    rings = across[:, None] * np.cos(angles) + np.cross(along, across)[:, None] * np.sin(angles)
    return sheet(path[:, None] + rings * np.reshape(radius, (-1, 1, 1)))


def directions(azimuth: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    """Unit vectors, from degrees to the person's left and up."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth), np.radians(elevation))
    level = np.cos(elevation)
    return np.stack([level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth)], axis=-1)


class Wrap:
    """Where cloth lies when it is stretched over some points."""

    def __init__(self, points: np.ndarray, centre: np.ndarray) -> None:
        self._centre = centre
        normals, offsets = np.split(ConvexHull(points - centre).equations, [3], axis=1)
        self._planes = (normals / np.maximum(-offsets, 1e-3)).T

    def at(self, rays: np.ndarray, gap: ArrayLike) -> np.ndarray:
        reach = 1 / (rays @ self._planes).max(axis=-1) + gap
        return self._centre + rays * reach[..., None]
