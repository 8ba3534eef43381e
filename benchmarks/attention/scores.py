"""Matches the events that were given with those of a drive's script."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from benchmarks.attention.drives import ROAD, Drive
from headpose_ros import AttentionMonitor, Event, Head

# How far each end of a glance may be from the truth, and each end of a lapse.
GLANCE_SECONDS, LAPSE_SECONDS = 0.15, 0.5
LAPSES, GESTURES = ("distracted", "eyes_closed"), ("nod", "shake")


def ended_events(frames: Iterable[tuple[float, list[Head]]], **settings: object) -> list[Event]:
    monitor = AttentionMonitor(**settings)
    events = [event for stamp, heads in frames for event in monitor.update(stamp, heads)]
    return [event for event in events + monitor.finish() if event.end is not None]


class Scores:
    """By name: how many of each thing came out right, and how many events were false."""

    def __init__(self) -> None:
        self.outcomes: dict[str, list[bool]] = defaultdict(list)
        self.false = Counter(dict.fromkeys(LAPSES + GESTURES, 0))
        self.attentive_seconds = self.seconds = 0.0

    def add(self, drive: Drive, found: list[Event]) -> None:
        for true, style in drive.styles.items():
            self._add_glance(true, style, found)
        for true in drive.events:
            if true.kind in LAPSES:
                is_found = any(_agree(true, event, LAPSE_SECONDS) for event in found)
                self.outcomes[true.kind].append(is_found)
            elif true.kind in GESTURES:
                self.outcomes[true.kind].append(any(_overlap(true, event) for event in found))
        for event in found:
            if event.kind in self.false and not any(_overlap(true, event) for true in drive.events):
                self.false[event.kind] += 1
        start, end = drive.attentive
        self.attentive_seconds += end - start
        self.seconds += drive.now - start

    def _add_glance(self, true: Event, style: str, found: list[Event]) -> None:
        is_right = any(_agree(true, event, GLANCE_SECONDS) for event in found)
        self.outcomes["glances"].append(is_right)
        group = "back at the road" if true.target == ROAD else f"aside, with {style}"
        self.outcomes[f"glances {group}"].append(is_right)
        is_named = any(_overlap(true, event) for event in found)
        self.outcomes["glances, whatever their ends"].append(is_named)


def _span(event: Event) -> tuple[float, float]:
    assert event.end is not None
    return event.start, event.end


def _overlap(true: Event, found: Event) -> bool:
    (start, end), (found_start, found_end) = _span(true), _span(found)
    is_alike = (true.kind, true.target) == (found.kind, found.target)
    return is_alike and found_start < end and start < found_end


def _agree(true: Event, found: Event, seconds: float) -> bool:
    errors = [abs(ours - theirs) for ours, theirs in zip(_span(true), _span(found))]
    return _overlap(true, found) and max(errors) <= seconds
