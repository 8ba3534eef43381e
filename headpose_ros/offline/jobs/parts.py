"""Writes one input's tables, as its rows come."""

from __future__ import annotations

import csv
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from headpose_ros.imaging.frame import Frame
from headpose_ros.offline import tables
from headpose_ros.offline.jobs.job import Job
from headpose_ros.offline.jobs.results import (
    COLUMNS,
    CONTEXT,
    EVENTS,
    FRAMES,
    HEADS,
    PEOPLE,
    SUMMARY,
    Record,
)
from headpose_ros.offline.people.ledger import open_ledger
from headpose_ros.offline.people.measures import people_in
from headpose_ros.offline.people.thumbnails import keep_thumbnails
from headpose_ros.offline.rows import Row
from headpose_ros.tracking.head import Head


class Parts(ExitStack):
    """It adds its totals to `record`."""

    def __init__(self, job: Job, folder: Path, record: Record) -> None:
        super().__init__()
        self._job, self._record = job, record
        self._files = {
            name: self.enter_context(
                (folder / name).open("w", encoding="utf-8", errors="replace", newline="")
            )
            for name in job.parts
        }
        self._tables = {name: csv.writer(self._files[name]) for name in job.parts & COLUMNS.keys()}
        for name, table in self._tables.items():
            table.writerow(COLUMNS[name])
        self._ledger = None
        if job.parts & {EVENTS, SUMMARY, PEOPLE} and not job.is_photo:
            self._ledger = self.enter_context(open_ledger())

    def add(self, row: Row) -> None:
        if FRAMES in self._files:
            self._files[FRAMES].write(row.public_line())
        if CONTEXT in self._files:
            self._files[CONTEXT].write(row.context_line())
        if HEADS in self._tables:
            self._tables[HEADS].writerows(tables.head_cells(row, head) for head in row.heads)
        if self._ledger:
            self._ledger.add(row)
        if self._job.is_photo:
            self._record.classes = dict(Counter(head.attention for head in row.heads))
            self._record.targets = dict(Counter(head.target for head in row.heads))

    def add_thumbnails(self, frame: Frame, heads: list[Head]) -> None:
        if self._ledger:
            keep_thumbnails(self._ledger.database, frame, heads)

    def finish(self) -> None:
        ledger, record, source = self._ledger, self._record, self._job.source
        if ledger is None:
            return
        ledger.finish()
        record.seconds = ledger.seconds
        if EVENTS in self._tables:
            self._tables[EVENTS].writerows(tables.event_cells(source, e) for e in ledger.events())
        things = [target.name for target in self._job.settings.targets]
        for person in people_in(ledger.database, things):
            record.people += 1
            record.seen_seconds += person.seconds
            for kind, (count, _) in person.kinds.items():
                record.kinds[kind] = record.kinds.get(kind, 0) + count
            if SUMMARY in self._tables:
                rows = tables.summary_rows(source, person, record.assumed_fov)
                self._tables[SUMMARY].writerows(rows)
            if PEOPLE in self._files:
                self._files[PEOPLE].write(person.line())
