"""Photographs people through any Camera, and says exactly where they are."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy.interpolate import RectBivariateSpline
from scipy.spatial.transform import Rotation

from headpose_ros import Camera
from training.render.assets import Assets
from training.render.rasterizer import LARGEST_VIEW, Rasterizer, View
from training.render.stage import NOSE, Actor, Light, sight_to

SUPERSAMPLING = 1.5
# The tracker's box, in eye spans: its middle in a turn's axes, and its width and height.
FACE_MIDDLE, FACE_BOX = np.array([0, 0.35, 0.45]), np.array([2.15, 2.85])
# A person is drawn out to this tangent from the line of sight to their head.
_WIDEST = 2.5


@dataclass(frozen=True, eq=False)
class Truth:
    """One actor in one picture. Coordinates are its pixels."""

    actor: Actor
    eye_point: np.ndarray
    # The pupil distance, as it would look from the front.
    eye_span: float
    # Where the tracker would box this face, from whichever side it is seen.
    box: np.ndarray
    # Around the bare head, from the crown to the chin.
    head_box: np.ndarray
    # The share of the head that is in the frame and behind nobody else.
    visible: float
    eyes_visible: bool

    @property
    def facing(self) -> float:
        """Degrees between the nose and the way to the lens: 180 from behind."""
        position = self.actor.position
        cosine = self.actor.turn.apply(NOSE) @ -position / np.linalg.norm(position)
        return math.degrees(math.acos(np.clip(cosine, -1, 1)))


class Studio:
    def __init__(self) -> None:
        self.assets = Assets()
        self.rasterizer = Rasterizer(self.assets)

    def photograph(
        self, camera: Camera, actors: Sequence[Actor], light: Light, background: np.ndarray
    ) -> tuple[np.ndarray, list[Truth]]:
        """A BGR picture the size of `background` and the camera, and each actor's truth."""
        image = _as_lit(background, light)
        covered = np.zeros(image.shape[:2], bool)
        layers, truths = [], {}
        for actor in sorted(actors, key=lambda actor: float(np.linalg.norm(actor.position))):
            pixels, eyes_visible = self._layer(camera, actor, light)
            truths[actor] = _truth(camera, actor, eyes_visible, covered)
            covered |= pixels[..., 3] > 127
            layers.append(pixels)
        for pixels in reversed(layers):
            image = _over(pixels, image)
        return image, [truths[actor] for actor in actors]

    def _layer(self, camera: Camera, actor: Actor, light: Light) -> tuple[np.ndarray, bool]:
        size = (camera.width, camera.height)
        if camera.is_pinhole and camera.fx == camera.fy and max(size) <= LARGEST_VIEW / 2:
            layer = self.rasterizer.draw(actor, light, _whole_view(camera))
            pixels = cv2.resize(layer.pixels, size, interpolation=cv2.INTER_AREA)
            return pixels, layer.eyes_visible
        # Any other lens sees the same rays as a pinhole that is aimed at the person.
        rays = _rays(camera).reshape(-1, 3)
        view = _aimed_view(camera, actor, rays)
        if view is None:
            return np.zeros((camera.height, camera.width, 4), np.uint8), False
        layer = self.rasterizer.draw(actor, light, view)
        places = view.project(rays).clip(-9, LARGEST_VIEW + 9).astype(np.float32)
        x, y = places.T.reshape(2, camera.height, camera.width)
        smooth = cv2.GaussianBlur(layer.pixels, (3, 3), 0.5)
        return cv2.remap(smooth, x, y, cv2.INTER_LINEAR), layer.eyes_visible


def developed(
    image: np.ndarray, blur: float, noise: float, random: np.random.Generator
) -> np.ndarray:
    """Gives people and background the same softness and grain, so that neither marks a head."""
    grain = random.standard_normal(image.shape[:2], np.float32) * noise
    soft = cv2.GaussianBlur(image, (0, 0), blur)
    return cv2.add(soft, cv2.merge([grain] * 3), dtype=cv2.CV_8U)


def _as_lit(background: np.ndarray, light: Light) -> np.ndarray:
    if not light.infrared:
        return background
    # The camera's own lamp hardly reaches the room.
    gain = min(1.0, 0.15 + 5 * float(light.ambient.mean()))
    gray = cv2.convertScaleAbs(cv2.cvtColor(background, cv2.COLOR_BGR2GRAY), alpha=gain)
    return cv2.cvtColor(gray, cv2.COLOR_GRAY2BGR)


def _over(layer: np.ndarray, image: np.ndarray) -> np.ndarray:
    clear = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2BGR)
    behind = cv2.multiply(image, clear, scale=1 / 255)
    return cv2.add(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), behind)


def _whole_view(camera: Camera) -> View:
    # A side of odd length can only be enlarged by a whole factor.
    zoom = 2 if camera.width % 2 or camera.height % 2 else SUPERSAMPLING
    return View(
        rotation=Rotation.identity(),
        left=-(camera.cx + 0.5) / camera.fx,
        top=-(camera.cy + 0.5) / camera.fy,
        focal=camera.fx * zoom,
        width=round(camera.width * zoom),
        height=round(camera.height * zoom),
    )


@lru_cache(maxsize=2)
def _rays(camera: Camera) -> np.ndarray:
    """Each pixel's ray, interpolated between those of a grid."""
    us, vs = np.linspace(0, camera.width - 1, 49), np.linspace(0, camera.height - 1, 49)
    grid = np.array([[camera.ray(u, v) for u in us] for v in vs])
    rows, columns = np.arange(camera.height), np.arange(camera.width)
    axes = [RectBivariateSpline(vs, us, axis)(rows, columns) for axis in grid.transpose(2, 0, 1)]
    return np.stack(axes, axis=-1)


def _aimed_view(camera: Camera, actor: Actor, rays: np.ndarray) -> View | None:
    """Covers what the camera sees of a person, or is None if that is nothing."""
    sight = sight_to(actor.position)
    # No part of a person is more than this many eye spans from the spine, arms and all.
    reach = np.array([[x, y, z] for x in (-7, 7) for y in (-5, 28) for z in (-7, 7)])
    points = actor.position + actor.trunk_turn.apply(reach * actor.person.traits.eye_span)
    x, y, z = (points @ sight.as_matrix()).T
    outline = (np.stack([x, y], axis=1) / z.clip(1e-3)[:, None]).clip(-_WIDEST, _WIDEST)
    x, y, z = (rays[::7] @ sight.as_matrix()).T
    seen = np.stack([x, y], axis=1) / z.clip(1e-3)[:, None]
    seen = seen[((seen >= outline.min(axis=0)) & (seen <= outline.max(axis=0))).all(axis=1)]
    if not len(seen):
        return None
    distance = float(np.linalg.norm(actor.position))
    focal = max(_span_pixels(camera, actor) / actor.person.traits.eye_span * distance, 1.0)
    start, end = seen.min(axis=0) - 8 / focal, seen.max(axis=0) + 8 / focal
    focal = min(focal * SUPERSAMPLING, LARGEST_VIEW / (end - start).max())
    width, height = np.ceil((end - start) * focal).astype(int).tolist()
    return View(sight, left=start[0], top=start[1], focal=focal, width=width, height=height)


def _pixels(camera: Camera, points: np.ndarray) -> np.ndarray:
    return np.stack(camera.project(*points.T), axis=-1)


def _span_pixels(camera: Camera, actor: Actor) -> float:
    half = sight_to(actor.position).apply([actor.person.traits.eye_span / 2, 0, 0])
    left, right = _pixels(camera, actor.position + np.array([half, -half]))
    return float(np.linalg.norm(left - right))


def _truth(camera: Camera, actor: Actor, eyes_visible: bool, covered: np.ndarray) -> Truth:
    def shown(pixels: np.ndarray) -> np.ndarray:
        x, y = pixels.clip(-1, max(covered.shape)).round().astype(int).T
        inside = (x >= 0) & (x < camera.width) & (y >= 0) & (y < camera.height)
        return inside & ~covered[y * inside, x * inside]

    span, skull = _span_pixels(camera, actor), _pixels(camera, actor.placed(actor.person.skull))
    offset = actor.turn.apply(FACE_MIDDLE * actor.person.traits.eye_span)
    middle, half = _pixels(camera, actor.position + offset), FACE_BOX * span / 2
    start, end = skull.min(axis=0), skull.max(axis=0)
    spots = np.stack(np.meshgrid(*[np.linspace(0.1, 0.9, 9)] * 2), axis=-1).reshape(-1, 2)
    eyes = _pixels(camera, actor.placed(np.array([[0.5, 0, 0], [-0.5, 0, 0]])))
    return Truth(
        actor=actor,
        eye_point=_pixels(camera, actor.position),
        eye_span=span,
        box=np.r_[middle - half, middle + half],
        head_box=np.r_[start, end],
        visible=float(shown(start + spots * (end - start)).mean()),
        eyes_visible=bool(eyes_visible and shown(eyes).any()),
    )
