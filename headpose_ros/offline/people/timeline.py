"""Thins a person's angles and events to what a chart can show, and loses no peak."""

from __future__ import annotations

import itertools
import sqlite3
from collections.abc import Callable, Iterable
from operator import itemgetter

from headpose_ros.events.event import GLANCE, PRESENT
from headpose_ros.offline.people.person import Person, Span, Timeline

SLOTS = 1000
MOST_LISTED_EVENTS = 200
ANGLES = ("yaw", "pitch", "roll", "gaze_yaw", "gaze_pitch")
CLASS = "class"

_Slot = Callable[[float], int]


def timeline_of(database: sqlite3.Connection, person: Person) -> Timeline:
    length = (person.end - person.start) or 1.0

    def slot(time: float) -> int:
        return min(max(round(SLOTS * (time - person.start) / length), 0), SLOTS)

    def ask(query: str) -> sqlite3.Cursor:
        return database.execute(query, [person.id])

    curves = {
        angle: _strokes(
            ask(f"SELECT frame, time, {angle} FROM heads WHERE id = ? ORDER BY frame"), slot
        )
        for angle in ANGLES
    }
    lanes: dict[str, dict[str, list[Span]]] = {}
    classes = "SELECT class, time, time + seconds FROM heads WHERE id = ? ORDER BY frame"
    for name, start, end in ask(classes):
        _extend(lanes.setdefault(CLASS, {}).setdefault(name, []), slot(start), slot(end))
    events = "SELECT kind, target, time, time + stop - start FROM events WHERE id = ? ORDER BY time"
    for kind, target, start, end in ask(events):
        if kind != PRESENT:
            spans = lanes.setdefault(kind, {}).setdefault(target if kind == GLANCE else kind, [])
            _extend(spans, slot(start), slot(end))
    return Timeline(curves, lanes, ask(events).fetchmany(MOST_LISTED_EVENTS))


def _extend(spans: list[Span], first: int, last: int) -> None:
    """What is shorter than a slot still gets one."""
    last = max(last, first + 1)
    if spans and first <= spans[-1][1]:
        spans[-1] = spans[-1][0], max(last, spans[-1][1])
    else:
        spans.append((first, last))


def _strokes(
    samples: Iterable[tuple[int, float, float | None]], slot: _Slot
) -> list[list[tuple[int, float]]]:
    """Each slot gives its lowest and its highest angle. A gap between slots lifts the pen."""
    strokes: list[list[tuple[int, float]]] = []
    known = ((slot(time), frame, angle) for frame, time, angle in samples if angle is not None)
    last_frame = None
    for place, group in itertools.groupby(known, key=itemgetter(0)):
        inside = list(group)
        peaks = {min(inside, key=itemgetter(2)), max(inside, key=itemgetter(2))}
        points = [(place, round(angle, 1)) for _, _, angle in sorted(peaks)]
        # Past 180 degrees, an angle comes back in at the other edge.
        if last_frame != inside[0][1] - 1 or abs(points[0][1] - strokes[-1][-1][1]) > 180:
            strokes.append([])
        strokes[-1] += points
        last_frame = inside[-1][1]
    return strokes
