"""JSON Lines and CSV."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headpose_ros.offline.rows import Row, Writer
from headpose_ros.support.files import atomic_path
from headpose_ros.support.spreadsheets import as_text

COLUMNS = [
    *("source", "frame", "stamp", "id", "yaw", "pitch", "roll"),
    *("attention", "target", "confidence"),
    *("x", "y", "z", "qx", "qy", "qz", "qw", "x0", "y0", "x1", "y1"),
]


@contextmanager
def jsonl_writer(path: Path) -> Iterator[Writer]:
    with atomic_path(path) as partial, partial.open("w") as file:
        yield lambda row: print(row.to_json(only_public=True), file=file)


@contextmanager
def csv_writer(path: Path) -> Iterator[Writer]:
    with (
        atomic_path(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        table = csv.writer(file)
        table.writerow(COLUMNS)

        def write(row: Row) -> None:
            for head in row.heads:
                table.writerow(
                    [
                        *(as_text(row.source), row.frame, f"{row.stamp:.6f}", head.id),
                        *(f"{angle:.2f}" for angle in head.angles),
                        *(as_text(head.attention), as_text(head.target), f"{head.confidence:.3f}"),
                        *(f"{metres:.4f}" for metres in head.position),
                        *(f"{part:.6f}" for part in head.orientation),
                        *(f"{pixels:.1f}" for pixels in head.box),
                    ]
                )

        yield write
