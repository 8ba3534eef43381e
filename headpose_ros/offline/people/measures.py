"""Adds up what a ledger holds, one person at a time."""

from __future__ import annotations

import base64
import sqlite3
from collections.abc import Collection, Iterator

from headpose_ros.events.event import GLANCE
from headpose_ros.geometry.shapes import is_person_name
from headpose_ros.offline.people.person import LONG_GLANCE_SECONDS, Look, Person
from headpose_ros.offline.people.timeline import timeline_of

# People beyond these, in one recording, get their numbers but no chart.
MOST_CHARTS = 40
# Stamps are floats, and a glance of exactly two seconds is not a long one.
_ROUNDING = 1e-6

_LONGEST_SEEN = "SELECT id FROM heads GROUP BY id ORDER BY TOTAL(seconds) DESC, id LIMIT ?"
_PEOPLE = """
SELECT id, MIN(time), MAX(time + seconds), TOTAL(seconds),
    TOTAL(seconds * (eyes_shut IS NOT NULL)), TOTAL(seconds * eyes_shut)
FROM heads GROUP BY id ORDER BY id
"""
_GLANCES = """
SELECT target, COUNT(*), TOTAL(stop - start), MAX(stop - start), SUM(stop - start > ?)
FROM events WHERE id = ? AND kind = ? GROUP BY target
"""
_KINDS = "SELECT kind, COUNT(*), TOTAL(stop - start) FROM events WHERE id = ? GROUP BY kind"


def people_in(database: sqlite3.Connection, things: Collection[str]) -> Iterator[Person]:
    """By id. `things` are the configured targets' names, which may look like people's."""
    charted = {number for (number,) in database.execute(_LONGEST_SEEN, [MOST_CHARTS])}
    for number, start, end, seconds, seen, closed in database.execute(_PEOPLE):
        person = Person(
            id=number,
            start=start,
            end=end,
            seconds=seconds,
            eyes_seen_seconds=seen,
            eyes_closed_seconds=closed,
            classes=_seconds_by(database, "class", number),
            looks=_looks(database, number, things),
            kinds={kind: (n, total) for kind, n, total in database.execute(_KINDS, [number])},
        )
        if number in charted:
            person.timeline = timeline_of(database, person)
        for (jpeg,) in database.execute("SELECT jpeg FROM thumbnails WHERE id = ?", [number]):
            person.thumbnail = base64.b64encode(jpeg).decode()
        yield person


def _seconds_by(database: sqlite3.Connection, column: str, number: int) -> dict[str, float]:
    query = f"""
    SELECT {column}, TOTAL(seconds) FROM heads WHERE id = ? AND {column} IS NOT NULL
    GROUP BY 1 ORDER BY 2 DESC, 1
    """
    return dict(database.execute(query, [number]))


def _looks(database: sqlite3.Connection, number: int, things: Collection[str]) -> list[Look]:
    held = _seconds_by(database, "target", number)
    looks = {target: Look(target, seconds) for target, seconds in held.items()}
    long = LONG_GLANCE_SECONDS + _ROUNDING
    for target, *measures in database.execute(_GLANCES, [long, number, GLANCE]):
        # A glance may be too short to have become the `target`.
        look = looks.setdefault(target, Look(target))
        look.glances, look.total, look.longest, look.long_glances = measures
    mutual = _seconds_by(database, "mutual_with", number)
    for target, look in looks.items():
        if is_person_name(target) and target not in things:
            look.mutual_seconds = mutual.get(target, 0.0)
    return list(looks.values())
