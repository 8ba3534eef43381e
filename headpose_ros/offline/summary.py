"""Who looked where, and for how long. Memory does not grow with a recording's length."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from headpose_ros.offline.rows import Row

# A person's curve is thinned whenever it reaches this many samples.
MOST_SAMPLES = 1200
# A gap between frames is a pause in the recording, and counts for nobody, if it is longer than
# this many seconds and than this many times the gap before it.
PAUSE_SECONDS, PAUSE_GAPS = 2.0, 2.5


class Sample(NamedTuple):
    time: float
    angles: tuple[float, float, float]
    attention: str
    target: str
    # Whether the person was out of sight since the sample before.
    after_gap: bool = False


@dataclass
class Person:
    id: int
    frames: int = 0
    last_frame: int = -2
    attention: Counter[str] = field(default_factory=Counter)
    targets: Counter[str] = field(default_factory=Counter)
    samples: list[Sample] = field(default_factory=list)
    stride: int = 1
    gap: bool = False

    @property
    def amount(self) -> float:
        """Seconds in view; in photos, the number of heads."""
        return self.attention.total()

    def note(self, frame: int, sample: Sample) -> None:
        self.gap |= frame != self.last_frame + 1
        if self.frames % self.stride == 0:
            self.samples.append(sample._replace(after_gap=self.gap))
            self.gap = False
        self.frames, self.last_frame = self.frames + 1, frame
        if len(self.samples) == MOST_SAMPLES:
            kept, dropped = self.samples[::2], self.samples[1::2]
            gaps = [False, *(sample.after_gap for sample in dropped)]
            self.samples = [s._replace(after_gap=s.after_gap or gap) for s, gap in zip(kept, gaps)]
            self.stride, self.gap = self.stride * 2, gaps[-1]


@dataclass
class Source:
    """One video or bag, or all photos together."""

    name: str
    frames: int = 0
    seconds: float = 0.0
    period: float = 0.0
    people: dict[int, Person] = field(default_factory=dict)
    last: Row | None = None
    assumed_fov: float = 0.0
    _gap: float = 0.0

    @property
    def lens_note(self) -> str:
        if not self.assumed_fov:
            return ""
        return f"With no calibration, a field of view of {self.assumed_fov:g} degrees is assumed."

    def add(self, row: Row) -> None:
        self.assumed_fov = self.assumed_fov or row.assumed_fov
        if row.is_photo:
            self._credit(row, 1)
        else:
            if self.last:
                gap = row.stamp - self.last.stamp
                is_pause = 0 < PAUSE_GAPS * self._gap < gap and gap > PAUSE_SECONDS
                if gap > 0:
                    self.period, self._gap = self.period if is_pause else gap, gap
                self.finish()
            for head in row.heads:
                person = self.people.setdefault(head.id, Person(head.id))
                person.note(
                    self.frames,
                    Sample(
                        time=self.seconds,
                        angles=head.angles,
                        attention=head.attention,
                        target=head.target,
                    ),
                )
            self.last = row
        self.frames += 1

    def finish(self) -> None:
        """A frame lasts until the next; the last one, as long as the one before it."""
        if self.last:
            self._credit(self.last, self.period)
            self.seconds, self.last = self.seconds + self.period, None

    def _credit(self, row: Row, amount: float) -> None:
        for head in row.heads:
            number = 0 if row.is_photo else head.id
            person = self.people.setdefault(number, Person(number))
            person.attention[head.attention] += amount  # type: ignore[assignment]
            person.targets[head.target] += amount  # type: ignore[assignment]

    def longest_seen(self, count: int) -> list[Person]:
        return sorted(
            sorted(self.people.values(), key=lambda p: -p.amount)[:count], key=lambda p: p.id
        )

    def amount_text(self, amount: float) -> str:
        return f"{amount:.0f}" if self.is_photos else f"{amount:.1f} s"

    @property
    def is_photos(self) -> bool:
        return self.name == ""

    @property
    def headline(self) -> str:
        if self.is_photos:
            heads = sum(person.amount for person in self.people.values())
            return f"{_counted(self.frames, 'photo')}, {_counted(round(heads), 'head')}"
        people = _counted(len(self.people), "person", "people")
        return f"{self.name}: {_counted(self.frames, 'frame')}, {self.seconds:.1f} s, {people}"


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


class Summary:
    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}

    def add(self, row: Row) -> None:
        name = "" if row.is_photo else row.source
        if name not in self._sources:
            self._sources[name] = Source(name)
        self._sources[name].add(row)

    def sources(self) -> list[Source]:
        for source in self._sources.values():
            source.finish()
        return list(self._sources.values())

    def lines(self, most_people: int = 10) -> Iterator[str]:
        for source in self.sources():
            yield source.headline
            for person in source.longest_seen(most_people):
                who = ""
                if not source.is_photos:
                    who = f"person {person.id}, {source.amount_text(person.amount)}: "
                classes, targets = (
                    ", ".join(
                        f"{name} {source.amount_text(amount)}"
                        for name, amount in shares.most_common()
                    )
                    for shares in (person.attention, person.targets)
                )
                yield f"  {who}{classes}; facing {targets}"
            if len(source.people) > most_people:
                yield f"  and {len(source.people) - most_people} more, seen for less time"
            if source.lens_note:
                yield f"  {source.lens_note}"
