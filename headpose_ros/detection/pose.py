"""Runs the pose network on views, and moves each view until it frames its head."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from headpose_ros.detection.framing import Framing
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import FRONTAL, Quaternion, Vector
from headpose_ros.imaging.frame import Frame
from headpose_ros.imaging.view import View, aim, crops
from headpose_ros.inference.network import Network

# A face box is this many eye spans high.
BOX_SPANS = 2.85
# Crops stay upright until a head rolls past this, and follow the rest of the way.
FREE_ROLL = math.radians(20)
# Below this logit a crop is plainly no face, and another pass would not change that.
HOPELESS = -3.0
# The sizes of crop that a close look takes, against the ideal one.
CLOSE_ZOOMS = (0.92, 1.04)
# For models that give no uncertainty of their own.
DEFAULT_DEVIATION = math.radians(6)

# The network's outputs: the head's back and down directions; then, from a tracking model, the eye
# point, log span, face logit and three log deviations; then any class logits. A mirror flips these:
_MIRRORED_SIGNS = np.array([-1, 1, 1, -1, 1, 1, -1, 1, 1, 1, 1, 1, 1], np.float32)


@dataclass(slots=True)
class Sighting:
    """One head in one frame. Points are in the optical frame, in eye spans."""

    view: View
    orientation: Quaternion
    eye: Vector
    # Where the ideal crop is centred, and how far it would be rolled.
    centre: Vector
    roll: float
    # The same centre, as a unit vector and a length.
    direction: Vector
    distance: float
    # How far `view` was from that crop, in crop sides.
    misfit: float
    # The logit that this is a face.
    evidence: float
    # Of the rotation about the view's axes, in radians.
    deviation: Vector
    class_logits: list[float]

    def overlaps(self, other: Sighting) -> bool:
        """True when both are the same head, or one is only a part of the other."""
        near, far = self.distance, other.distance
        if near > far:
            near, far = far, near
        # Heads of one size may overlap, but a much smaller one inside a head would be hidden.
        return math.dist(self.direction, other.direction) * near < (1.5 if far > 2 * near else 1.0)


class PoseEstimator:
    def __init__(self, network: Network) -> None:
        self.network = network
        info = network.model.info
        self.framing = Framing(**info["framing"])
        self.tracks: bool = info["tracking"]
        self._shape = info["channels"], info["input_size"]
        self._classes_start = 13 if self.tracks else 6

    def view_of(self, centre: Vector, roll: float, mount: Quaternion) -> View:
        return aim(centre, self.framing.spans / math.hypot(*centre), mount, roll)

    def crops(self, frame: Frame, camera: Camera, views: list[View]) -> np.ndarray:
        return crops(frame, camera, views, *self._shape)

    def look(self, frame: Frame, camera: Camera, views: list[View]) -> list[Sighting]:
        if not views:
            return []
        (outputs,) = self.network.run(self.crops(frame, camera, views))
        return list(map(self._decode, views, outputs.tolist()))

    def look_closely(self, frame: Frame, camera: Camera, views: list[View]) -> list[Sighting]:
        """Each answer is the mean of four: two sizes of crop, and their mirror images.

        Only for a model that tracks.
        """
        if not views:
            return []
        sized = [view._replace(side=view.side * zoom) for zoom in CLOSE_ZOOMS for view in views]
        batch = self.crops(frame, camera, sized)
        (outputs,) = self.network.run(np.concatenate([batch, batch[..., ::-1]]))
        plain, mirrored = outputs.reshape(2, len(CLOSE_ZOOMS), len(views), -1)
        start = self._classes_start
        unmirrored = mirrored[..., :start] * _MIRRORED_SIGNS, mirrored[..., : start - 1 : -1]
        means = (plain + np.concatenate(unmirrored, axis=2)) / 2
        for rows, zoom in zip(means, CLOSE_ZOOMS):
            rows[:, 6:8] *= zoom
            rows[:, 8] += math.log(zoom)
        return list(map(self._decode, views, means.mean(axis=0).tolist()))

    def settle(
        self,
        frame: Frame,
        camera: Camera,
        views: list[View],
        mount: Quaternion,
        tolerance: float,
        floors: list[float] | None = None,
    ) -> list[Sighting]:
        """Looks up to three times, until each crop is within `tolerance` sides of its head.

        A view is given up when its evidence is under its entry in `floors`.
        """
        sightings = self.look(frame, camera, views)
        for _ in range(2):
            loose = [
                index
                for index, sighting in enumerate(sightings)
                if sighting.misfit > tolerance
                and sighting.evidence > (max(floors[index], HOPELESS) if floors else HOPELESS)
            ]
            if not loose:
                break
            views = [self.view_of(sightings[i].centre, sightings[i].roll, mount) for i in loose]
            for index, sighting in zip(loose, self.look(frame, camera, views)):
                sightings[index] = sighting
        return sightings

    def _decode(self, view: View, row: list[float]) -> Sighting:
        back = rotations.unit((row[0], row[1], row[2]))
        left = rotations.unit(rotations.cross((row[3], row[4], row[5]), back))
        down = rotations.cross(back, left)
        turn = rotations.multiply(view.rotation, rotations.from_axes(left, down, back))
        offset_x = self.framing.centre_offset(down[0], back[0])
        offset_y = self.framing.centre_offset(down[1], back[1])
        if self.tracks:
            x, y, log_zoom, evidence = row[6:10]
            span = math.exp(log_zoom) / self.framing.spans
            deviation = math.exp(row[10]), math.exp(row[11]), math.exp(row[12])
            misfit = math.hypot(x + offset_x * span, y + offset_y * span, log_zoom / 2)
        else:
            span = 1 / (BOX_SPANS * self.framing.box_sides)
            x, y, evidence, misfit = -offset_x * span, -offset_y * span, 0.0, 0.0
            deviation = (DEFAULT_DEVIATION,) * 3
        # An eye span is the unit of length, so its size in the crop gives the depth.
        x, y, depth = x / span, y / span, 1 / (span * view.side)
        # A head that points its crown at the camera has no roll to speak of.
        lean = math.remainder(view.roll + math.atan2(-down[0], down[1]), math.tau)
        roll = math.copysign(max(abs(lean) - FREE_ROLL, 0.0), lean) * min(1.0, 2 - 2 * abs(down[2]))
        centre = rotations.rotate(view.rotation, (x + offset_x, y + offset_y, depth))
        return Sighting(
            view,
            rotations.multiply(turn, FRONTAL),
            rotations.rotate(view.rotation, (x, y, depth)),
            centre,
            roll,
            rotations.unit(centre),
            math.hypot(*centre),
            misfit,
            evidence,
            deviation,
            row[self._classes_start :],
        )
