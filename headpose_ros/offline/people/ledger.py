"""Keeps one recording's heads and events on disk, so that memory grows with neither."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from headpose_ros.events.event import Event
from headpose_ros.geometry.shapes import person_name
from headpose_ros.offline.rows import Row
from headpose_ros.support.files import OutputError
from headpose_ros.tracking.clock import NOMINAL_PERIOD

# A gap between frames is a pause in the recording, and counts for nobody, if it is longer than
# this many seconds and than this many times the gap before it.
PAUSE_SECONDS, PAUSE_GAPS = 2.0, 2.5

# `time` is from the first frame, and never runs back.
_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE heads (
    id, frame, time, seconds, yaw, pitch, roll, gaze_yaw, gaze_pitch, eyes_shut,
    class, target, mutual_with, PRIMARY KEY (id, frame)
) WITHOUT ROWID;
CREATE TABLE events (id, kind, target, start, stop, time);
CREATE INDEX events_of_a_person ON events (id, time);
CREATE TABLE thumbnails (id INTEGER PRIMARY KEY, merit, jpeg);
"""


class Ledger:
    """`seconds` is the recording's length without its pauses. Call `finish` before reading."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        database.executescript(_TABLES)
        self.seconds = 0.0
        self._last: Row | None = None
        # It skips a number at a pause, so that no curve is drawn across one.
        self._frame = 0
        self._time = self._period = self._gap = 0.0
        # What takes a stamp to `time`.
        self._shift = 0.0

    def add(self, row: Row) -> None:
        last = self._last
        if last is None:
            self._shift = -row.stamp
        # Events that end as the clock is set back are still in the old one's time.
        self.database.executemany(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)",
            [
                (
                    event.id,
                    event.kind,
                    event.target,
                    event.start,
                    event.end,
                    event.start + self._shift,
                )
                for event in row.events
                if event.end is not None
            ],
        )
        if last:
            self._move_on(row.stamp, gap=row.stamp - last.stamp)
        self._last = row

    def _move_on(self, stamp: float, gap: float) -> None:
        is_pause = 0 < PAUSE_GAPS * self._gap < gap and gap > PAUSE_SECONDS
        if gap > 0:
            self._gap = gap
        if gap > 0 and not is_pause:
            self._period = gap
        self._period = self._period or NOMINAL_PERIOD
        self.finish()
        self._frame += 2 if is_pause else 1
        if gap > 0:
            self._time = max(self._time, stamp + self._shift)
        else:
            self._time += self._period
        if gap < 0:
            self._shift = self._time - stamp

    def finish(self) -> None:
        """A frame lasts until the next; the last one, as long as the one before it."""
        row, self._last = self._last, None
        if row is None:
            return
        self.seconds += self._period
        looks = {person_name(head.id): head.target_now or head.target for head in row.heads}
        for head in row.heads:
            name = person_name(head.id)
            mutual_with = looks[name] if looks.get(looks[name]) == name else None
            self.database.execute(
                "INSERT INTO heads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(head.id, self._frame, self._time, self._period),
                    *head.angles,
                    *(head.gaze_angles or (None, None)),
                    None if head.eyes_open is None else bool(head.eyes_shut),
                    *(head.attention, head.target, mutual_with),
                ),
            )

    def events(self) -> Iterator[Event]:
        """In the order in which they began."""
        query = "SELECT id, kind, target, start, stop FROM events ORDER BY time, id, stop DESC"
        return (Event(*fields) for fields in self.database.execute(query))


@contextmanager
def open_ledger() -> Iterator[Ledger]:
    """SQLite's file has no name, so nothing is left of it after a kill."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield Ledger(database)
    except sqlite3.OperationalError as error:
        raise OutputError(
            f"Cannot write a temporary file: {error}. Set TMPDIR to a folder with free space."
        ) from None
