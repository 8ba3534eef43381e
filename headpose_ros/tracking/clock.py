"""Makes a steady time line of stamps that may repeat, come late or start again."""

from __future__ import annotations

import enum
import math

from headpose_ros.errors import HeadPoseError

# What passes between frames when neither their stamps nor their arrival tell.
NOMINAL_PERIOD = 1 / 30
# A stamp that is further back than this, in seconds, is a recording that starts again.
RESTART_SECONDS = 1.0
# When this many late frames follow one another in order, it is the clock that has been set back.
LATE_FRAMES_OF_A_CLOCK_STEP = 3
_SAME_SECONDS = 1e-6


class Step(enum.Enum):
    NEXT = enum.auto()
    LATE = enum.auto()
    RESTART = enum.auto()


class FrameClock:
    """`now` never stands still or runs back. `period` is how far it last moved."""

    def __init__(self) -> None:
        self.now, self.period = 0.0, NOMINAL_PERIOD
        self._stamp: float | None = None
        self._received: float | None = None
        # Seconds that were added since the stamp last changed.
        self.guessed = 0.0
        self._late: list[float] = []

    def advance(self, stamp: float, received: float | None = None) -> Step:
        """`received` is when the frame came, on any clock. It stands in for a missing stamp."""
        if not math.isfinite(stamp):
            raise HeadPoseError(f"The stamp is {stamp}. Give the frame's time in seconds.")
        elapsed = 0.0 if self._stamp is None else stamp - self._stamp
        if -RESTART_SECONDS <= elapsed < -_SAME_SECONDS:
            in_order = bool(self._late) and stamp > self._late[-1]
            self._late = [*self._late, stamp] if in_order else [stamp]
            if len(self._late) < LATE_FRAMES_OF_A_CLOCK_STEP:
                return Step.LATE
        if elapsed > _SAME_SECONDS:
            self.period = max(elapsed - self.guessed, min(elapsed, NOMINAL_PERIOD))
            self.guessed = 0.0
        else:
            self.period = self._time_between_arrivals(received)
            self.guessed = self.guessed + self.period if self._stamp == stamp else 0.0
        self.now += self.period
        self._stamp, self._received, self._late = stamp, received, []
        return Step.RESTART if elapsed < -RESTART_SECONDS else Step.NEXT

    def _time_between_arrivals(self, received: float | None) -> float:
        if received is None or self._received is None:
            return NOMINAL_PERIOD
        return max(received - self._received, 1e-3)
