"""A user's own attention classifier, which replaces the built-in classes."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from headpose_ros.detection.framing import BOX_SPANS
from headpose_ros.detection.sighting import Sighting
from headpose_ros.imaging.view import Scene, aim, crops
from headpose_ros.inference.network import Network
from headpose_ros.settings.parameters import TrackerSettings


class Classifier:
    role: ClassVar[str] = "classifier"

    @staticmethod
    def model_path(settings: TrackerSettings) -> str:
        return settings.attention_model

    def __init__(self, network: Network) -> None:
        self.network = network
        info = network.model.info
        self._classes: list[str] = info["classes"]
        self._channels, self._size = info["channels"], info["input_size"]
        self._spans = BOX_SPANS * info["framing"]["box_sides"]

    def read(self, scene: Scene, sightings: list[Sighting]) -> list[dict[str, float]]:
        """Each class's probability, by name."""
        views = [aim(s.centre, self._spans / s.distance, scene.mount) for s in sightings]
        outputs = self.network.run(crops(scene, views, self._channels, self._size))
        logits = outputs["class_logits"].astype(float)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = odds / odds.sum(axis=1, keepdims=True)
        return [dict(zip(self._classes, row)) for row in scores.tolist()]
