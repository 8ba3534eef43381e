"""Where a face's eyes look, and whether they are open."""

from __future__ import annotations

import math
from pathlib import Path
from typing import ClassVar, NamedTuple

from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Vector
from headpose_ros.imaging.view import Scene, View, crops
from headpose_ros.inference.model import bundled_model
from headpose_ros.inference.network import Network
from headpose_ros.settings.parameters import TrackerSettings

ROLE = "eyes"
# Eyes are not read with fewer pixels than this between the pupils, or turned further away.
LEAST_SPAN_PIXELS, MOST_FACING = 12.0, math.radians(75)
# The sine of the widest gaze against the line of sight.
_WIDEST_GAZE = 0.995


class Eyes(NamedTuple):
    """`Sighting.readings[ROLE]`, which is None or absent for eyes that cannot be seen."""

    # A unit vector in the optical frame. It means nothing while the eyes are shut.
    gaze: Vector
    # Of the gaze, about each axis across it, in radians.
    deviation: float
    # 0 to 1, under 0.5 being shut.
    openness: float


class EyeReader:
    role: ClassVar[str] = ROLE

    @staticmethod
    def model_path(settings: TrackerSettings) -> str | Path:
        if not settings.eyes:
            return ""
        return settings.eyes_model or bundled_model(ROLE)

    def __init__(self, network: Network) -> None:
        self.network = network
        info = network.model.info
        self._width, self._spans = info["input_size"], info["framing"]["spans"]

    def read(self, scene: Scene, sightings: list[Sighting]) -> list[Eyes | None]:
        answers: list[Eyes | None] = [None] * len(sightings)
        strips = {
            index: _strip(sighting, self._spans)
            for index, sighting in enumerate(sightings)
            if _may_show(sighting, scene.camera)
        }
        if not strips:
            return answers
        views = [view for view, _ in strips.values()]
        outputs = self.network.run(crops(scene, views, 1, self._width, self._width // 2))
        rows = {name: batch.tolist() for name, batch in outputs.items()}
        for row, (index, (view, nose)) in enumerate(strips.items()):
            if rows["seen_logit"][row][0] > 0:
                answers[index] = _decode(view, nose, rows, row)
        return answers


def _may_show(sighting: Sighting, camera: Camera) -> bool:
    if sighting.facing > MOST_FACING:
        return False
    u, v = camera.project(*sighting.eye)
    inside = 0 <= u < camera.width and 0 <= v < camera.height
    return inside and camera.fx / sighting.distance >= LEAST_SPAN_PIXELS


def _strip(sighting: Sighting, spans: float) -> tuple[View, tuple[float, float]]:
    """A view of the eye point in which the eyes are level, and the nose's direction across it."""
    forward, left, _ = rotations.axes(sighting.orientation)
    ahead = rotations.unit(sighting.eye)
    down = rotations.unit(rotations.cross(ahead, left))
    right = rotations.cross(down, ahead)
    view = View(rotations.from_axes(right, down, ahead), spans / math.hypot(*sighting.eye))
    return view, (rotations.dot(forward, right), rotations.dot(forward, down))


def _decode(view: View, nose: tuple[float, float], rows: dict[str, list], row: int) -> Eyes:
    (offset_x, offset_y), (share_x, share_y) = rows["gaze_offset"][row], rows["nose_share"][row]
    x, y = offset_x + share_x * nose[0], offset_y + share_y * nose[1]
    towards = math.sqrt(1 - min(math.hypot(x, y), _WIDEST_GAZE) ** 2)
    return Eyes(
        gaze=rotations.rotate(view.rotation, rotations.unit((x, y, -towards))),
        # The network's is that of x and y, which change less and less as the gaze turns aside.
        deviation=math.exp(rows["log_deviation"][row][0]) / math.sqrt(max(towards, 0.3)),
        openness=(1 + math.tanh(rows["open_logit"][row][0] / 2)) / 2,
    )
