"""Runs the pose network on views, and moves each view until it frames its head."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from headpose_ros.detection.framing import BOX_SPANS, Framing
from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import FRONTAL, Quaternion, Vector
from headpose_ros.imaging.view import Scene, View, aim, crops
from headpose_ros.inference.network import Network
from headpose_ros.inference.outputs import Outputs
from headpose_ros.support.stopwatch import Stopwatch

# Crops stay upright until a head rolls past this, and follow the rest of the way.
FREE_ROLL = math.radians(20)
# Below this logit a crop is plainly no face, and another pass would not change that.
HOPELESS = -3.0
# The sizes of crop that a close look takes, against the ideal one.
CLOSE_ZOOMS = (0.92, 1.04)
_ZOOMS = np.array(CLOSE_ZOOMS, np.float32).reshape(-1, 1, 1)
_LOG_ZOOMS = np.log(CLOSE_ZOOMS).astype(np.float32).reshape(-1, 1, 1)
# For models that give no uncertainty of their own.
DEFAULT_DEVIATION = math.radians(6)


@dataclass(frozen=True)
class ErrorFit:
    """A model's errors against true labels. `python -m training fit` measures them."""

    # The factor on the rotation's deviations, as the network states them.
    rotation_factor: float = 1.0
    # Of the eye point across the view, in eye spans, and of the head's size, as a share of it.
    eye_point: float = 0.0635
    size: float = 0.03


class PoseEstimator:
    """A model that `tracks` also says where the head is, and whether it is a face at all."""

    def __init__(self, network: Network, stopwatch: Stopwatch | None = None) -> None:
        self.network, self._stopwatch = network, stopwatch or Stopwatch()
        info = network.model.info
        self.framing = Framing(**info["framing"])
        self.errors = ErrorFit(**info.get("errors", {}))
        self.tracks = "face_logit" in info["outputs"]
        self._channels, self._size = info["channels"], info["input_size"]
        self._mirrors = {
            name: (np.array(output["mirror"]["order"]), np.float32(output["mirror"]["signs"]))
            for name, output in info["outputs"].items()
            if "mirror" in output
        }

    def view_of(self, centre: Vector, roll: float, mount: Quaternion) -> View:
        return aim(centre, self.framing.spans / math.hypot(*centre), mount, roll)

    def look(self, scene: Scene, views: list[View]) -> list[Sighting]:
        if not views:
            return []
        return self._sightings(views, self._run(self._crops(scene, views)))

    def look_closely(self, scene: Scene, views: list[View]) -> list[Sighting]:
        """Each answer is the mean of four: two sizes of crop, and their mirror images.

        Only for a model that tracks.
        """
        if not views:
            return []
        sized = [view._replace(side=view.side * zoom) for zoom in CLOSE_ZOOMS for view in views]
        batch = self._crops(scene, sized)
        outputs = self._run(np.concatenate([batch, batch[..., ::-1]]))
        means = {}
        for name, (order, signs) in self._mirrors.items():
            plain, mirrored = outputs[name].reshape(2, len(CLOSE_ZOOMS), len(views), -1)
            means[name] = (plain + mirrored.take(order, axis=-1) * signs) / 2
        # These two are measured against the crop, so they are brought back to the view's size.
        means["eye_point"] *= _ZOOMS
        means["log_zoom"] += _LOG_ZOOMS
        sizes = len(CLOSE_ZOOMS)
        return self._sightings(views, {name: rows.sum(0) / sizes for name, rows in means.items()})

    def settle(
        self, scene: Scene, views: list[View], tolerance: float, floors: list[float] | None = None
    ) -> list[Sighting]:
        """Looks up to three times, until each crop is within `tolerance` sides of its head.

        A view is given up when its face logit is under its entry in `floors`.
        """
        sightings = self.look(scene, views)
        for _ in range(2):
            loose = [
                index
                for index, sighting in enumerate(sightings)
                if sighting.misfit > tolerance
                and sighting.face_logit > (max(floors[index], HOPELESS) if floors else HOPELESS)
            ]
            if not loose:
                break
            views = [
                self.view_of(sightings[index].centre, sightings[index].roll, scene.mount)
                for index in loose
            ]
            for index, sighting in zip(loose, self.look(scene, views)):
                sightings[index] = sighting
        return sightings

    def _crops(self, scene: Scene, views: list[View]) -> np.ndarray:
        return self._stopwatch.time("crops", crops, scene, views, self._channels, self._size)

    def _run(self, batch: np.ndarray) -> Outputs:
        return self._stopwatch.time("pose network", self.network.run, batch)

    def _sightings(self, views: list[View], outputs: Outputs) -> list[Sighting]:
        rows = {name: batch.tolist() for name, batch in outputs.items()}
        return [self._decode(view, rows, index) for index, view in enumerate(views)]

    def _decode(self, view: View, rows: dict[str, list], index: int) -> Sighting:
        back = rotations.unit(rows["back"][index])
        left = rotations.unit(rotations.cross(rows["down"][index], back))
        down = rotations.cross(back, left)
        turn = rotations.multiply(view.rotation, rotations.from_axes(left, down, back))
        offset_x = self.framing.centre_offset(down[0], back[0])
        offset_y = self.framing.centre_offset(down[1], back[1])
        if self.tracks:
            x, y = rows["eye_point"][index]
            (log_zoom,) = rows["log_zoom"][index]
            (face_logit,) = rows["face_logit"][index]
            about_x, about_y, about_z = map(math.exp, rows["log_deviation"][index])
            span = math.exp(log_zoom) / self.framing.spans
            misfit = math.hypot(x + offset_x * span, y + offset_y * span, log_zoom / 2)
        else:
            span = 1 / (BOX_SPANS * self.framing.box_sides)
            x, y = -offset_x * span, -offset_y * span
            face_logit = misfit = 0.0
            about_x = about_y = about_z = DEFAULT_DEVIATION
        # An eye span is the unit of length, so its size in the crop gives the depth.
        x, y, depth = x / span, y / span, 1 / (span * view.side)
        centre = rotations.rotate(view.rotation, (x + offset_x, y + offset_y, depth))
        errors = self.errors
        return Sighting(
            view=view,
            orientation=rotations.multiply(turn, FRONTAL),
            eye=rotations.rotate(view.rotation, (x, y, depth)),
            facing=math.atan2(math.hypot(back[0], back[1]), back[2]),
            centre=centre,
            roll=_crop_roll(view, down),
            direction=rotations.unit(centre),
            distance=math.hypot(*centre),
            misfit=misfit,
            face_logit=face_logit,
            deviation=rotations.scale((about_x, about_y, about_z), errors.rotation_factor),
            eye_deviation=(errors.eye_point, errors.eye_point, errors.size),
            class_logits=tuple(rows["class_logits"][index]) if "class_logits" in rows else (),
        )


def _crop_roll(view: View, down: Vector) -> float:
    """How far the next crop should be turned, given the head's down direction in `view`."""
    lean = math.remainder(view.roll + math.atan2(-down[0], down[1]), math.tau)
    past_free = math.copysign(max(abs(lean) - FREE_ROLL, 0.0), lean)
    # A head that points its crown at the camera has no roll to speak of.
    return past_free * min(1.0, 2 - 2 * abs(down[2]))
