"""JSON Lines and CSV."""

from __future__ import annotations

import codecs
import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headpose_ros.offline.rows import Row, Writer
from headpose_ros.support.files import atomic_file, starting_with, writing
from headpose_ros.support.spreadsheets import as_text
from headpose_ros.tracking.head import Head

COLUMNS = [
    *("source", "frame", "stamp", "id", "yaw", "pitch", "roll"),
    *("attention", "target", "confidence"),
    *("x", "y", "z", "qx", "qy", "qz", "qw", "x0", "y0", "x1", "y1"),
]


is_our_jsonl = starting_with(b'{"source": ')
is_our_csv = starting_with(b"source,frame,stamp,id,")


@contextmanager
def jsonl_writer(path: Path) -> Iterator[Writer]:
    with atomic_file(path) as file:

        def write(row: Row) -> None:
            with writing(path):
                file.write(f"{json.dumps(row.public_fields())}\n".encode())

        yield write


def _cells(row: Row, head: Head) -> list:
    return [
        as_text(row.source),
        row.frame,
        f"{row.stamp:.6f}",
        head.id,
        *(f"{angle:.2f}" for angle in head.angles),
        as_text(head.attention),
        as_text(head.target),
        f"{head.confidence:.3f}",
        *(f"{metres:.4f}" for metres in head.position),
        *(f"{part:.6f}" for part in head.orientation),
        *(f"{pixels:.1f}" for pixels in head.box),
    ]


@contextmanager
def csv_writer(path: Path) -> Iterator[Writer]:
    with atomic_file(path) as file:
        table = csv.writer(codecs.getwriter("utf-8")(file, "replace"))
        table.writerow(COLUMNS)

        def write(row: Row) -> None:
            with writing(path):
                table.writerows(_cells(row, head) for head in row.heads)

        yield write
