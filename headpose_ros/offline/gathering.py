"""Joins the inputs' results, in order, into the outputs that hold them all."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headpose_ros.offline import tables
from headpose_ros.offline.jobs import results
from headpose_ros.offline.jobs.job import Job, Outcome
from headpose_ros.offline.outputs import Outputs
from headpose_ros.offline.report import text
from headpose_ros.offline.report.page import Making, Report
from headpose_ros.offline.report.photos import Photos
from headpose_ros.offline.video_writer import video_writer
from headpose_ros.settings.parameters import TrackerSettings


@dataclass
class Gathering:
    """Its outputs appear when it is left with no error."""

    outputs: Outputs
    slides: Path | None
    settings: TrackerSettings
    frame_id: str
    making: Making
    thumbnails: bool
    say: Callable[[str], None]

    def __enter__(self) -> Gathering:
        outputs = self.outputs
        self._photos = Photos()
        self._tables: dict[str, tables.Append] = {}
        with ExitStack() as stack:
            if outputs.jsonl:
                joined = tables.joined_jsonl(outputs.jsonl)
                self._tables[results.FRAMES] = stack.enter_context(joined)
            for part, path in (
                (results.HEADS, outputs.csv),
                (results.EVENTS, outputs.events),
                (results.SUMMARY, outputs.summary),
            ):
                if path:
                    joined = tables.joined_csv(path, results.COLUMNS[part])
                    self._tables[part] = stack.enter_context(joined)
            if outputs.bag:
                from headpose_ros.offline.bag_writer import bag_writer

                bag = bag_writer(outputs.bag, self.settings, self.frame_id)
                self._record = stack.enter_context(bag)
            if outputs.report:
                self._report = stack.enter_context(Report(outputs.report, self.thumbnails))
            if self.slides:
                self._add_slide = stack.enter_context(video_writer(self.slides, 1.0))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def add(self, job: Job, outcome: Outcome) -> None:
        record, folder = outcome.record, outcome.folder
        if self.outputs.report:
            self._report.add_notes(record)
        if folder is None:
            return
        for part, append in self._tables.items():
            append(folder / part, job.source)
        if self.outputs.bag:
            self._record(results.read_rows(folder))
        if outcome.slide:
            slide = cv2.imdecode(np.frombuffer(outcome.slide, np.uint8), cv2.IMREAD_COLOR)
            self._add_slide(np.asarray(slide))
        if job.is_photo:
            self._photos.add(record)
        elif self.outputs.report:
            self._report.add_recording(job.source, record, folder / results.PEOPLE)
        elif self.outputs.is_empty:
            self.say("\n".join(text.of_recording(job.source, record, folder / results.PEOPLE)))

    def finish(self, was_interrupted: bool) -> None:
        if self.outputs.report:
            self._report.write(self._photos, self.making, was_interrupted)
        elif self.outputs.is_empty and self._photos.count:
            self.say("\n".join(text.of_photos(self._photos)))
