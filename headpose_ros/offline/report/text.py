"""The summary that is printed when no output is asked for."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from pathlib import Path

from headpose_ros.offline.jobs.results import Record
from headpose_ros.offline.people.person import read_people
from headpose_ros.offline.report.photos import Photos

MOST_PEOPLE = 10


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


def lens_note(assumed_fov: float) -> str:
    return f"With no calibration, a field of view of {assumed_fov:g} degrees is assumed."


def _listed(amounts: Iterable[tuple[str, float]], form: str) -> str:
    return ", ".join(f"{name} {form.format(amount)}" for name, amount in amounts)


def of_recording(source: str, record: Record, people_file: Path) -> Iterator[str]:
    people = counted(record.people, "person", "people")
    yield f"{source}: {counted(record.frames, 'frame')}, {record.seconds:.1f} s, {people}"
    longest = heapq.nlargest(MOST_PEOPLE, read_people(people_file), key=lambda p: p.seconds)
    for person in sorted(longest, key=lambda person: person.id):
        classes = _listed(person.classes.items(), "{:.1f} s")
        held = [(look.target, look.seconds) for look in person.looks if look.seconds]
        targets = _listed(held or [(person.looks[0].target, 0.0)], "{:.1f} s")
        yield f"  person {person.id}, {person.seconds:.1f} s: {classes}; facing {targets}"
    if record.people > MOST_PEOPLE:
        yield f"  and {record.people - MOST_PEOPLE} more, seen for less time"
    if record.assumed_fov:
        yield f"  {lens_note(record.assumed_fov)}"


def of_photos(photos: Photos) -> Iterator[str]:
    yield f"{counted(photos.count, 'photo')}, {counted(photos.heads, 'head')}"
    if photos.heads:
        classes = _listed(photos.classes.most_common(), "{}")
        yield f"  {classes}; facing {_listed(photos.targets.most_common(), '{}')}"
    if photos.assumed_fov:
        yield f"  {lens_note(photos.assumed_fov)}"
