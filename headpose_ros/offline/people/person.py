"""What one person did in one recording. The report and `--summary` both show these numbers."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# ISO 15007 counts the glances that are longer than this.
LONG_GLANCE_SECONDS = 2.0

# The first and last slot of a stretch of time.
Span = tuple[int, int]


@dataclass
class Look:
    """All that went to one target."""

    target: str
    # For how long it was the person's `target`.
    seconds: float = 0.0
    # If it is another person, for how long each looked at the other. None otherwise.
    mutual_seconds: float | None = None
    glances: int = 0
    total: float = 0.0
    longest: float | None = None
    long_glances: int = 0

    @property
    def is_person(self) -> bool:
        return self.mutual_seconds is not None

    @property
    def mean(self) -> float | None:
        return self.total / self.glances if self.glances else None

    @property
    def long_share(self) -> float | None:
        return self.long_glances / self.glances if self.glances else None


@dataclass
class Timeline:
    """A person's time, cut into a fixed number of slots."""

    # For each angle, its unbroken strokes of (slot, degrees).
    curves: dict[str, list[list[tuple[int, float]]]]
    # For each lane, and each name in it.
    lanes: dict[str, dict[str, list[Span]]]
    # The first of their events, as (kind, target, start, end).
    events: list[tuple[str, str, float, float]]


@dataclass
class Person:
    """Times are seconds from the recording's first frame."""

    id: int
    start: float
    end: float
    # In view.
    seconds: float
    eyes_seen_seconds: float
    eyes_closed_seconds: float
    # Seconds in each class, and `looks`, the longest first.
    classes: dict[str, float]
    looks: list[Look]
    # The number of events of each kind, and their seconds together.
    kinds: dict[str, tuple[int, float]] = field(default_factory=dict)
    timeline: Timeline | None = None
    # A JPEG in Base64, if one was asked for.
    thumbnail: str = ""

    def share(self, seconds: float) -> float | None:
        return seconds / self.seconds if self.seconds else None

    @property
    def eyes_closed_share(self) -> float | None:
        """Of the time in which the eyes could be read, blinks included."""
        seen = self.eyes_seen_seconds
        return self.eyes_closed_seconds / seen if seen else None

    def count_of(self, kind: str) -> int:
        return self.kinds[kind][0] if kind in self.kinds else 0

    def seconds_of(self, kind: str) -> float:
        return self.kinds[kind][1] if kind in self.kinds else 0.0

    def line(self) -> str:
        return json.dumps(self, default=vars) + "\n"


def read_people(path: Path) -> Iterator[Person]:
    with path.open() as lines:
        for fields in map(json.loads, lines):
            fields["looks"] = [Look(**look) for look in fields["looks"]]
            fields["timeline"] = fields["timeline"] and Timeline(**fields["timeline"])
            yield Person(**fields)
