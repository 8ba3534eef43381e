"""All photos together. They have no time, so their heads are counted."""

from __future__ import annotations

from collections import Counter

from headpose_ros.offline.jobs.results import Record


class Photos:
    def __init__(self) -> None:
        self.count = 0
        self.classes: Counter[str] = Counter()
        self.targets: Counter[str] = Counter()
        self.assumed_fov, self.calibration = 0.0, ""

    @property
    def heads(self) -> int:
        return self.classes.total()

    def add(self, record: Record) -> None:
        self.count += 1
        self.classes.update(record.classes)
        self.targets.update(record.targets)
        self.assumed_fov = self.assumed_fov or record.assumed_fov
        self.calibration = self.calibration or record.calibration
