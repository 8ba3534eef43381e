"""Nods and shakes: quick strokes of the head, to and fro about one axis, with no rest between."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from headpose_ros.events.event import NOD, SHAKE, EventLog

# Speed is measured over at least this long, so that jitter counts alike at every frame rate.
SPEED_SECONDS = 0.06
# In degrees a second. A slower head is at rest.
LEAST_SPEED = 15.0
# A head that rests for longer between two strokes has looked at something.
LONGEST_REST = 0.15
LONGEST_STROKE = 0.7
# How far the head may turn about the other axis, as a share of the stroke.
MOST_ASIDE = 0.6


class _Rule(NamedTuple):
    least_degrees: float
    most_degrees: float
    least_strokes: int


# One dip of the head is a nod, but one turn aside and back is a look.
_RULES = {NOD: _Rule(5.0, 40.0, 2), SHAKE: _Rule(6.0, 65.0, 3)}


class _Sample(NamedTuple):
    time: float
    # Degrees about the gesture's own axis, and about the other.
    along: float
    aside: float


@dataclass
class _Stroke:
    sign: float
    first: _Sample
    last: _Sample

    def fits(self, rule: _Rule) -> bool:
        degrees = abs(self.last.along - self.first.along)
        return (
            rule.least_degrees <= degrees <= rule.most_degrees
            and abs(self.last.aside - self.first.aside) <= MOST_ASIDE * degrees
            and self.last.time - self.first.time <= LONGEST_STROKE
        )


class Gesture:
    """Watches for one kind, NOD or SHAKE."""

    def __init__(self, kind: str, log: EventLog) -> None:
        self._kind, self._rule, self._log = kind, _RULES[kind], log
        self._recent: deque[_Sample] = deque(maxlen=64)
        self._stroke: _Stroke | None = None
        # The unbroken run of strokes so far.
        self._count, self._start, self._end = 0, 0.0, 0.0
        self._last_sign = 0.0

    def update(self, along: float, aside: float, now: float) -> None:
        recent = self._recent
        recent.append(_Sample(now, along, aside))
        while len(recent) > 2 and now - recent[1].time >= SPEED_SECONDS:
            recent.popleft()
        seconds = now - recent[0].time
        if seconds < SPEED_SECONDS:
            return
        speed = (along - recent[0].along) / seconds
        sign = math.copysign(1.0, speed) if abs(speed) > LEAST_SPEED else 0.0
        if self._stroke and sign != self._stroke.sign:
            self._count_in(self._stroke)
            self._stroke = None
        if self._stroke:
            self._stroke.last = recent[-1]
        elif sign:
            self._stroke = _Stroke(sign, first=recent[0], last=recent[-1])
        elif recent[0].time - self._end > LONGEST_REST:
            self._break_off()

    def interrupt(self) -> None:
        """For when the face is lost."""
        self._recent.clear()
        self._stroke = None
        self._break_off()

    def _count_in(self, stroke: _Stroke) -> None:
        if not stroke.fits(self._rule):
            self._break_off()
            return
        # A turn that falters and goes on the same way has not come back.
        if stroke.sign == self._last_sign and self._count < self._rule.least_strokes:
            self._count = 0
        if not self._count:
            self._start = stroke.first.time
        self._last_sign = stroke.sign
        self._count, self._end = self._count + 1, stroke.last.time
        if self._count >= self._rule.least_strokes:
            self._log.begin(self._kind, self._start)

    def _break_off(self) -> None:
        self._log.end(self._kind, self._end)
        self._count = 0
