"""One input's results: a folder of tables, and a record of them that is written last."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from headpose_ros.offline.rows import Row
from headpose_ros.offline.tables import EVENT_COLUMNS, HEAD_COLUMNS, SUMMARY_COLUMNS
from headpose_ros.support.files import atomic_file, atomic_path

FRAMES, CONTEXT, PEOPLE = "frames.jsonl", "context.jsonl", "people.jsonl"
HEADS, EVENTS, SUMMARY = "heads.csv", "events.csv", "summary.csv"
ALL_PARTS = frozenset({FRAMES, CONTEXT, PEOPLE, HEADS, EVENTS, SUMMARY})
COLUMNS = {HEADS: HEAD_COLUMNS, EVENTS: EVENT_COLUMNS, SUMMARY: SUMMARY_COLUMNS}
RECORD = "result.json"
# Results of another format are made again.
FORMAT_VERSION = 1


@dataclass
class Record:
    source: str = ""
    # Of all that the results depend on.
    fingerprint: str = ""
    frames: int = 0
    seconds: float = 0.0
    people: int = 0
    # Seconds in view, over all people.
    seen_seconds: float = 0.0
    # Counts: of events by kind; and of a photo's heads by class, and by target.
    kinds: dict[str, int] = field(default_factory=dict)
    classes: dict[str, int] = field(default_factory=dict)
    targets: dict[str, int] = field(default_factory=dict)
    # In degrees. 0 if every frame had a calibration.
    assumed_fov: float = 0.0
    # The first one that was used, in words.
    calibration: str = ""
    # What could not be read; and what was read, but lacked something.
    problems: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    has_thumbnails: bool = False
    # The size of each file that was written, by its path from the folder.
    sizes: dict[str, int] = field(default_factory=dict)

    def is_whole(self, folder: Path, names: list[str]) -> bool:
        return all(
            (folder / name).is_file() and (folder / name).stat().st_size == self.sizes.get(name)
            for name in names
        )


def read_record(folder: Path) -> Record | None:
    """None if there is none that this release can use."""
    try:
        return Record(**json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def publish(record: Record, draft: Path, folder: Path) -> None:
    """Moves the tables into place. Until the record is there, none of them counts as done."""
    (folder / RECORD).unlink(missing_ok=True)
    for name in sorted(ALL_PARTS):
        record.sizes[name] = (draft / name).stat().st_size
        with atomic_path(folder / name) as partial:
            (draft / name).replace(partial)
    with atomic_file(folder / RECORD) as file:
        file.write(json.dumps(asdict(record), indent=1).encode())


def read_rows(folder: Path) -> Iterator[Row]:
    with (folder / FRAMES).open() as frames, (folder / CONTEXT).open() as contexts:
        yield from map(Row.from_lines, frames, contexts)
