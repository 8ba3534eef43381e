"""Networks that read something more from each head, once its pose is known."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

from headpose_ros.detection.classifier import Classifier
from headpose_ros.detection.eyes import EyeReader
from headpose_ros.detection.sighting import Sighting
from headpose_ros.imaging.view import Scene
from headpose_ros.inference.backends import Backend
from headpose_ros.inference.network import Network
from headpose_ros.settings.parameters import TrackerSettings


class HeadReader(Protocol):
    # The kind of model that it runs, and its answers' name in `Sighting.readings`.
    role: ClassVar[str]

    @staticmethod
    def model_path(settings: TrackerSettings) -> str | Path:
        """Empty if these settings leave it out."""

    def __init__(self, network: Network) -> None: ...

    def read(self, scene: Scene, sightings: list[Sighting]) -> Sequence[Any]:
        """An answer for each sighting."""


READERS: list[type[HeadReader]] = [Classifier, EyeReader]


def load_readers(backend: Backend, settings: TrackerSettings) -> list[HeadReader]:
    return [
        reader(backend.load(path, reader.role))
        for reader in READERS
        if (path := reader.model_path(settings))
    ]


def with_readings(
    readers: list[HeadReader], scene: Scene, sightings: list[Sighting]
) -> list[Sighting]:
    if not readers or not sightings:
        return sightings
    answers = {reader.role: reader.read(scene, sightings) for reader in readers}
    return [
        sighting._replace(readings={role: each[index] for role, each in answers.items()})
        for index, sighting in enumerate(sightings)
    ]
