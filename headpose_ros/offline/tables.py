"""The tables: their columns and cells, and how those of several inputs become one."""

from __future__ import annotations

import codecs
import csv
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from headpose_ros.events.event import DISTRACTED, ENGAGED, EYES_CLOSED, NOD, SHAKE, Event
from headpose_ros.offline.people.person import Person
from headpose_ros.offline.rows import Row
from headpose_ros.support.files import atomic_file, starting_with, writing
from headpose_ros.support.spreadsheets import as_text
from headpose_ros.tracking.head import Head

HEAD_COLUMNS = [
    *("source", "frame", "stamp", "id", "yaw", "pitch", "roll"),
    *("attention", "target", "confidence"),
    *("x", "y", "z", "qx", "qy", "qz", "qw", "x0", "y0", "x1", "y1"),
    *("gaze_yaw", "gaze_pitch", "eyes_open"),
]
EVENT_COLUMNS = ["source", "id", "kind", "target", "start", "end"]
SUMMARY_COLUMNS = [
    *("source", "id", "target", "seconds", "share"),
    *("glances", "glance_total", "glance_mean", "glance_longest", "long_glance_share"),
    *("mutual_seconds", "seen_seconds", "eyes_seen_seconds", "eyes_closed_share"),
    *("engaged_seconds", "distracted_seconds", "distractions", "closures", "nods", "shakes"),
    "assumed_fov",
]

is_our_jsonl = starting_with(b'{"source": ')
is_our_csv = starting_with(b"source,frame,stamp,id,")
is_our_events = starting_with(b"source,id,kind,target,start,end")
is_our_summary = starting_with(b"source,id,target,seconds,share,glances,")

# Takes one input's table, and the name by which that input goes in this run.
Append = Callable[[Path, str], None]


def _number(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def head_cells(row: Row, head: Head) -> list:
    return [
        as_text(row.source),
        row.frame,
        f"{row.stamp:.6f}",
        head.id,
        *(f"{angle:.2f}" for angle in head.angles),
        as_text(head.attention),
        as_text(head.target),
        f"{head.confidence:.3f}",
        *(f"{metres:.4f}" for metres in head.position.tolist()),
        *(f"{part:.6f}" for part in head.orientation.tolist()),
        *(f"{pixels:.1f}" for pixels in head.box),
        *(_number(angle, 2) for angle in head.gaze_angles or (None, None)),
        _number(head.eyes_open),
    ]


def event_cells(source: str, event: Event) -> list:
    times = _number(event.start, 6), _number(event.end, 6)
    return [as_text(source), event.id, event.kind, as_text(event.target), *times]


def summary_rows(source: str, person: Person, assumed_fov: float) -> Iterator[list]:
    """One for each target. What holds for the person as a whole is in each of them."""
    whole = [
        *map(_number, (person.seconds, person.eyes_seen_seconds, person.eyes_closed_share)),
        *(_number(person.seconds_of(kind)) for kind in (ENGAGED, DISTRACTED)),
        *(person.count_of(kind) for kind in (DISTRACTED, EYES_CLOSED, NOD, SHAKE)),
        _number(assumed_fov or None, 1),
    ]
    for look in person.looks:
        yield [
            as_text(source),
            person.id,
            as_text(look.target),
            *map(_number, (look.seconds, person.share(look.seconds))),
            look.glances,
            *map(_number, (look.total, look.mean, look.longest, look.long_share)),
            _number(look.mutual_seconds),
            *whole,
        ]


@contextmanager
def joined_jsonl(path: Path) -> Iterator[Append]:
    with atomic_file(path) as file:

        def append(part: Path, source: str) -> None:
            start = json.dumps({"source": source})[:-1].encode()
            with writing(path), part.open("rb") as lines:
                # Inside a JSON string, these quotes would be escaped.
                file.writelines(start + line[line.index(b', "frame": ') :] for line in lines)

        yield append


@contextmanager
def joined_csv(path: Path, columns: list[str]) -> Iterator[Append]:
    with atomic_file(path) as file:
        table = csv.writer(codecs.getwriter("utf-8")(file, "replace"))
        table.writerow(columns)

        def append(part: Path, source: str) -> None:
            with writing(path), part.open(encoding="utf-8", newline="") as lines:
                rows, name = csv.reader(lines), as_text(source)
                next(rows)
                table.writerows([name, *cells[1:]] for cells in rows)

        yield append
