"""Lays out one person's timeline: a panel for each angle, and below them a lane for each kind.

Across, places are in slots, and stretch with the page. Down, they are in pixels.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from headpose_ros.events.event import KINDS
from headpose_ros.offline.people.person import Person, Timeline
from headpose_ros.offline.people.timeline import CLASS, SLOTS

# Each panel's height, and the fewest degrees that it spans. A nod is about ten.
PANELS = {"yaw": (110, 40), "pitch": (110, 20), "roll": (56, 20)}
PANEL_GAP, LANE_HEIGHT, LANE_GAP = 36, 14, 5
_ANGLE_STEPS = (5, 10, 20, 30, 45, 90, 180)
_TIME_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600)
_MOST_TIME_TICKS = 5


class Panel(NamedTuple):
    name: str
    top: int
    # Degrees and their places.
    ticks: list[tuple[int, float]]
    # SVG paths.
    head: str
    gaze: str


class Lane(NamedTuple):
    name: str
    top: int
    # An SVG path for each name in it.
    bars: dict[str, str]


def _ticks(angles: list[float], least_span: float, most_steps: int) -> list[int]:
    """Round numbers that enclose the angles."""
    low, high = min(angles), max(angles)
    spare = max(least_span - (high - low), 0) / 2
    step = next(s for s in _ANGLE_STEPS if high - low + 2 * spare <= s * most_steps or s == 180)
    first, last = math.floor((low - spare / 2) / step), math.ceil((high + spare / 2) / step)
    while (last - first) * step < least_span:
        first, last = first - 1, last + 1
    return list(range(first * step, last * step + 1, step))


def _panel(timeline: Timeline, name: str, top: int) -> Panel:
    height, least_span = PANELS[name]
    head, gaze = timeline.curves[name], timeline.curves.get(f"gaze_{name}", [])
    angles = [angle for stroke in (*head, *gaze) for _, angle in stroke]
    ticks = _ticks(angles, least_span, most_steps=height // 26)

    def y(angle: float) -> float:
        share = (angle - ticks[0]) / (ticks[-1] - ticks[0])
        # Pitch + is down, so a nod is drawn as it looks.
        return round(top + height * (share if name == "pitch" else 1 - share), 1)

    def path(strokes: list) -> str:
        # "h0" makes a dot of a stroke that has one point.
        return "".join(
            "M" + " ".join(f"{slot} {y(angle):g}" for slot, angle in stroke) + "h0"
            for stroke in strokes
        )

    return Panel(name, top, [(tick, y(tick)) for tick in ticks], path(head), path(gaze))


def clock(seconds: float) -> str:
    """As a player shows it, once it is past a minute."""
    if seconds < 60:
        return f"{round(seconds, 1):g} s"
    minutes, rest = divmod(round(seconds, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:04.1f}".removesuffix(".0")
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


class Chart:
    width = SLOTS

    def __init__(self, person: Person) -> None:
        timeline = person.timeline
        assert timeline
        self._person, top = person, PANEL_GAP
        self.panels: list[Panel] = []
        for name, (height, _) in PANELS.items():
            self.panels.append(_panel(timeline, name, top))
            top += height + PANEL_GAP
        top -= PANEL_GAP // 3
        self.lanes: list[Lane] = []
        for name in (CLASS, *KINDS):
            bars = {
                label: "".join(f"M{a} {top}H{b}v{LANE_HEIGHT}H{a}z" for a, b in spans)
                for label, spans in timeline.lanes.get(name, {}).items()
            }
            if bars:
                self.lanes.append(Lane(name, top, bars))
                top += LANE_HEIGHT + LANE_GAP
        self.height = top

    def times(self) -> list[tuple[str, float]]:
        """Round times, and their places as shares of the width."""
        start, end = self._person.start, self._person.end
        length = end - start
        if not length:
            return [(clock(start), 0.0)]
        least = length / _MOST_TIME_TICKS
        step = next((s for s in _TIME_STEPS if s >= least), 3600 * math.ceil(least / 3600))
        numbers = range(math.ceil(start / step), math.floor(end / step + 1e-6) + 1)
        return [(clock(n * step), (n * step - start) / length) for n in numbers]
