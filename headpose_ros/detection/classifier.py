"""A user's own attention classifier, which replaces the five built-in classes."""

from __future__ import annotations

import math

from headpose_ros.attention.classes import softmax
from headpose_ros.detection.pose import BOX_SPANS, Sighting
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Quaternion
from headpose_ros.imaging.frame import Frame
from headpose_ros.imaging.view import aim, crops
from headpose_ros.inference.network import Network


class Classifier:
    def __init__(self, network: Network) -> None:
        self.network = network
        info = network.model.info
        self._classes: list[str] = info["classes"]
        self._shape = info["channels"], info["input_size"]
        self._spans = BOX_SPANS * info["framing"]["box_sides"]

    def scores(
        self, frame: Frame, camera: Camera, sightings: list[Sighting], mount: Quaternion
    ) -> list[dict[str, float]]:
        if not sightings:
            return []
        views = [aim(s.centre, self._spans / math.hypot(*s.centre), mount) for s in sightings]
        (logits,) = self.network.run(crops(frame, camera, views, *self._shape))
        return [dict(zip(self._classes, softmax(row))) for row in logits.tolist()]
