"""Heads over time in, events out."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

from headpose_ros.attention.engagement import DISTRACTED, ENGAGED, GONE_SECONDS
from headpose_ros.attention.steady import ROUNDING
from headpose_ros.events.event import EYES_CLOSED, PRESENT, Event
from headpose_ros.events.person import Person
from headpose_ros.settings.declarations import check_names
from headpose_ros.settings.parameters import TrackerSettings, values_of
from headpose_ros.tracking.clock import FrameClock, Step
from headpose_ros.tracking.head import Head

NO_CAMERA, ABSENT = "no_camera", "absent"
STATES = (NO_CAMERA, ABSENT, EYES_CLOSED, DISTRACTED, ENGAGED, PRESENT)
# Frames have stalled, and are not just slow, when they are this many times farther apart.
STALL_FACTOR = 2.5


class AttentionMonitor:
    """Says who is there, what they look at, and for how long. It has no clock of its own.

    It takes the keyword arguments of `HeadTracker`, so that one set serves both. It uses those of
    `AttentionSettings`, and `eyes`. `state` is one of `STATES`, for the latest frame.
    """

    def __init__(self, **settings: Any) -> None:
        self.settings = TrackerSettings()
        self.configure(**settings)
        self.state = NO_CAMERA
        self._people: dict[int, Person] = {}
        self._start_anew()

    def _start_anew(self) -> None:
        self._clock = FrameClock()
        self._stamp = self._now = -math.inf
        self._period = math.inf

    def configure(self, **changes: Any) -> None:
        """Changes settings while running. Open events stay open."""
        check_names(changes, values_of(TrackerSettings))
        self.settings = replace(self.settings, **changes)

    def state_of(self, number: int) -> str:
        """The state of the person with this `Head.id`, as if they were the primary one."""
        return self._people[number].state if number in self._people else ABSENT

    def update(
        self, stamp: float, heads: Sequence[Head] | None, *, received: float | None = None
    ) -> list[Event]:
        """The events that became known, or ended, with this frame.

        `heads` is what `HeadTracker.update` gave for it, or None when there is no camera. `stamp`
        and `received` are as they are there: a late frame is dropped.
        """
        if heads is None:
            return self.finish()
        stamp = float(stamp)
        if self._clock.advance(stamp, received) is Step.LATE:
            return []
        events = []
        if stamp < self._stamp - ROUNDING:
            # No event can span a clock that was set back.
            events, self._now = self._part_with(list(self._people)), stamp
        self._stamp = stamp
        now, seen = max(self._now, stamp + self._clock.guessed), {head.id: head for head in heads}
        events += self._part_with(self._gone(seen, now))
        self._now, self._period = now, now - self._now
        for number in seen:
            if number not in self._people:
                self._people[number] = Person(number, now, self.settings.eyes)
        for number, person in self._people.items():
            person.update(seen.get(number), now, self.settings)
            events += person.log.take_news()
        self.state = self.state_of(self._primary(heads).id) if heads else ABSENT
        return events

    def finish(self) -> list[Event]:
        """Ends every open event, at its person's last frame. The monitor can then be used anew."""
        self.state = NO_CAMERA
        self._start_anew()
        return self._part_with(list(self._people))

    def _gone(self, seen: Container[int], now: float) -> list[int]:
        """In a time lapse, someone who is in every frame stays, however far apart those are."""
        is_steady = now - self._now < STALL_FACTOR * self._period
        return [
            number
            for number, person in self._people.items()
            if now - person.seen_at > GONE_SECONDS + ROUNDING
            and not (is_steady and number in seen and person.seen_at == self._now)
        ]

    def _part_with(self, numbers: list[int]) -> list[Event]:
        events = []
        for number in numbers:
            person = self._people.pop(number)
            person.leave()
            events += person.log.take_news()
        return events

    def _primary(self, heads: Sequence[Head]) -> Head:
        if self.settings.primary == ENGAGED:
            for head in heads:
                if ENGAGED in self._people[head.id].log.open and not head.turned_away:
                    return head
        return heads[0]
