"""The report: one HTML page with no script, no picture of anyone, and nothing to fetch."""

from __future__ import annotations

import itertools
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import jinja2

from headpose_ros.offline.summary import Person, Source, Summary
from headpose_ros.support.files import starting_with

# People beyond these, in one recording, get their times but no chart.
MOST_CHARTS = 40
_KNOWN_COLOURS = {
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
}
_SPARE = ("#e69f00", "#56b4e9", "#cc79a7", "#009e73", "#d55e00", "#b5a800", "#0072b2", "#555555")

# Every release's report starts so.
is_our_report = starting_with(
    b'<!doctype html><html lang="en"><meta charset="utf-8">\n'
    b'<meta name="viewport" content="width=device-width,initial-scale=1">\n'
    b'<link rel="icon" href="data:,"><title>Head pose report</title>'
)


class Stretch(NamedTuple):
    """A time for which someone's class, or their target, stayed the same."""

    name: str
    start: float
    end: float


class Chart:
    """Where one person's samples go in the drawing."""

    left, width, top, height = 70, 810, 24, 180

    def __init__(self, person: Person, source: Source) -> None:
        self._samples, self._seconds = person.samples, source.seconds or 1
        self._sample_seconds = source.period * person.stride
        widest = max(abs(angle) for sample in person.samples for angle in sample.angles)
        self.limit = 90 if widest <= 90 else 180

    def x(self, time: float) -> float:
        return round(self.left + self.width * time / self._seconds, 1)

    def y(self, angle: float) -> float:
        return round(self.top + self.height * (self.limit - angle) / (2 * self.limit), 1)

    def curve(self, axis: int) -> str:
        """An SVG path, which lifts the pen where the person was out of sight."""
        return "".join(
            f"{'M' if sample.after_gap else 'L'}{self.x(sample.time)} {self.y(sample.angles[axis])}"
            for sample in self._samples
        )

    def stretches(self, field: str) -> list[Stretch]:
        stretches: list[Stretch] = []
        for sample in self._samples:
            name, end = getattr(sample, field), sample.time + self._sample_seconds
            goes_on = bool(stretches) and not sample.after_gap
            if goes_on and stretches[-1].name == name:
                stretches[-1] = stretches[-1]._replace(end=end)
                continue
            if goes_on:
                stretches[-1] = stretches[-1]._replace(end=sample.time)
            stretches.append(Stretch(name, sample.time, end))
        return stretches


def report_page(summary: Summary, problems: list[str]) -> str:
    spare = itertools.cycle(_SPARE)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).resolve().parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html.jinja").render(
        sources=summary.sources(),
        problems=problems,
        colours=defaultdict(lambda: next(spare), _KNOWN_COLOURS),
        most_charts=MOST_CHARTS,
        Chart=Chart,
    )
