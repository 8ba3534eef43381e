"""The report: one HTML page with no script and nothing to fetch. It is written as it is made."""

from __future__ import annotations

import shutil
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from headpose_ros.offline.jobs.origin import Origin
from headpose_ros.offline.jobs.results import Record
from headpose_ros.offline.people.measures import MOST_CHARTS
from headpose_ros.offline.people.person import LONG_GLANCE_SECONDS, read_people
from headpose_ros.offline.report.chart import Chart, clock
from headpose_ros.offline.report.photos import Photos
from headpose_ros.offline.report.text import counted, lens_note
from headpose_ros.support.files import atomic_file, starting_with, writing

_COLOURS = {
    "right_90": "#8c510a",
    "right_45": "#dfb56d",
    "front": "#5ab45a",
    "left_45": "#8db8e0",
    "left_90": "#2166ac",
    "back": "#4d4d4d",
    "up": "#b8e186",
    "down": "#1b6e3c",
    "camera": "#7b3294",
    "away": "#cfcfcf",
    "engaged": "#009e73",
    "distracted": "#d55e00",
    "eyes_closed": "#222222",
    "eyes_unseen": "#999999",
    "nod": "#0072b2",
    "shake": "#cc79a7",
}
_SPARE = ("#e69f00", "#56b4e9", "#cc79a7", "#009e73", "#d55e00", "#b5a800", "#0072b2", "#555555")

# Every release's report starts so.
is_our_report = starting_with(
    b'<!doctype html><html lang="en"><meta charset="utf-8">\n'
    b'<meta name="viewport" content="width=device-width,initial-scale=1">\n'
    b'<link rel="icon" href="data:,"><title>Head pose report</title>'
)


class Making(NamedTuple):
    origin: Origin
    parameters: dict[str, Any]
    photo_face_size: float


class _Palette:
    """A name has one colour all through the page. The first few are sure to differ."""

    def __init__(self) -> None:
        self._given = dict(_COLOURS)

    def __call__(self, name: str) -> str:
        spent = len(self._given) - len(_COLOURS)
        if name not in self._given and spent < len(_SPARE):
            self._given[name] = _SPARE[spent]
        return self._given.get(name) or _SPARE[zlib.crc32(name.encode()) % len(_SPARE)]


def _shown(form: str, value: float | None) -> str:
    return "\N{EN DASH}" if value is None else form.format(value)


def _templates() -> Any:
    # Imported here, so that a run with no report starts sooner.
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).resolve().parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        seconds=partial(_shown, "{:.2f}"), percent=partial(_shown, "{:.1%}"), clock=clock
    )
    templates.globals.update(
        colour=_Palette(),
        counted=counted,
        lens_note=lens_note,
        Chart=Chart,
        most_charts=MOST_CHARTS,
        long_glance=LONG_GLANCE_SECONDS,
    )
    return templates


class Report(ExitStack):
    """Recordings' sections wait in a file with no name, until the table above them is known."""

    def __init__(self, path: Path, thumbnails: bool) -> None:
        super().__init__()
        self._path, self._templates = path, _templates()
        self._templates.globals["thumbnails"] = thumbnails
        self._file = self.enter_context(atomic_file(path))
        self._sections = self.enter_context(tempfile.TemporaryFile(dir=path.parent))  # noqa: SIM115
        self._recordings: list[tuple[str, Record]] = []
        self._notes: list[str] = []

    def _render(self, file: IO[bytes], template: str, **values: Any) -> None:
        pieces: Iterable[str] = self._templates.get_template(template).generate(**values)
        with writing(self._path):
            file.writelines(piece.encode(errors="replace") for piece in pieces)

    def add_notes(self, record: Record) -> None:
        self._notes += [*record.problems, *record.doubts]

    def add_recording(self, source: str, record: Record, people_file: Path) -> None:
        self._recordings.append((source, record))
        self._render(
            self._sections,
            "recording.html.jinja",
            number=len(self._recordings),
            source=source,
            record=record,
            people=partial(read_people, people_file),
        )

    def write(self, photos: Photos, making: Making, was_interrupted: bool) -> None:
        if was_interrupted:
            self._notes.insert(0, "The analysis was stopped before the end.")
        values = {"recordings": self._recordings, "photos": photos}
        self._render(self._file, "opening.html.jinja", notes=self._notes, **values)
        with writing(self._path):
            self._sections.seek(0)
            shutil.copyfileobj(self._sections, self._file)
        self._render(self._file, "closing.html.jinja", making=making, **values)
