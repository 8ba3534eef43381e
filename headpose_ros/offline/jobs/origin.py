"""What makes a result: the release, the models and the parameters."""

from __future__ import annotations

from importlib import metadata
from typing import NamedTuple

from headpose_ros.settings.parameters import TrackerSettings, values_of
from headpose_ros.tracking.tracker import HeadTracker


class ModelUsed(NamedTuple):
    role: str
    name: str
    sha256: str


class Origin(NamedTuple):
    version: str
    models: tuple[ModelUsed, ...]

    @classmethod
    def of(cls, tracker: HeadTracker) -> Origin:
        try:
            version = metadata.version("headpose_ros")
        except metadata.PackageNotFoundError:
            version = "not installed"
        models = tracker.backend.models
        return cls(version, tuple(ModelUsed(m.role, m.path.name, m.digest) for m in models))


def ready_tracker(settings: TrackerSettings) -> HeadTracker:
    tracker = HeadTracker(**values_of(settings))
    # Results must not depend on when an engine happens to be ready.
    tracker.backend.wait()
    return tracker


def model_files(settings: TrackerSettings) -> dict[str, str]:
    """The user's own models, by parameter."""
    return {
        name: path for name, path in values_of(settings).items() if name.endswith("_model") and path
    }
