"""Turns a value that is read in each frame into spans with true onsets, at any frame rate."""

from __future__ import annotations

from typing import Generic, TypeVar

Value = TypeVar("Value")

# Anything shorter is noise, or the eyes on their way elsewhere.
SHORTEST_SECONDS = 0.15
# A blink, or a face that is missed, is over within this time.
BLINK_SECONDS = 0.5
# A limit is often a whole number of frames, and must not hang on how their stamps were rounded.
ROUNDING = 1e-4


class Steady(Generic[Value]):
    """`value` has held from `since` to `until`, and the one before it ended at `ended`.

    It is None while no reading has lasted. A reading stands until the next frame's, so a change
    is dated to the first frame that shows it. One that a blink hid is dated to the blink's middle.
    """

    def __init__(self, shortest: float = SHORTEST_SECONDS) -> None:
        self._shortest = shortest - ROUNDING
        self.value: Value | None = None
        self.since = self.until = self.ended = 0.0
        self._reading: Value | None = None
        self._read_at = self._known_until = 0.0
        # The latest reading that differs from `value`: when it began, and how long it was read.
        self._rival: Value | None = None
        self._rival_since = self._rival_seconds = 0.0
        # How long anything but `value` has been read.
        self._off_seconds = 0.0

    def lasted(self, seconds: float) -> bool:
        return self.until - self.since > seconds - ROUNDING

    def update(self, reading: Value | None, now: float) -> bool:
        """Whether `value` changed. A reading of None is unknown, and a short one is bridged."""
        before = self.value, self.since
        if self._reading is not None:
            self._credit(now)
        elif now - self._known_until > BLINK_SECONDS + ROUNDING:
            self._rival = None
            self._change(None, now)
        if reading is not None and reading == self.value:
            self.until, self._rival, self._off_seconds = now, None, 0.0
        elif reading is not None and reading != self._rival:
            self._begin_rival(reading, now)
        self._reading = reading
        if reading is not None:
            self._read_at = now
        return (self.value, self.since) != before

    def _begin_rival(self, reading: Value, now: float) -> None:
        self._rival, self._rival_since, self._rival_seconds = reading, now, 0.0
        if self._reading is None and self.value is not None:
            self._rival_since = max((self._read_at + now) / 2, self._known_until)
            if self.until == self._known_until:
                self.until = self._rival_since

    def _credit(self, now: float) -> None:
        """Counts the time since the last frame for what that frame showed."""
        self._known_until = now
        if self._reading == self.value:
            self.until = now
            return
        self._rival_seconds += now - self._read_at
        self._off_seconds += now - self._read_at
        if self._rival_seconds > self._shortest:
            self._change(self._rival, self._rival_since)
            self.until = now
        elif self._off_seconds > self._shortest:
            self._change(None, now)

    def _change(self, value: Value | None, since: float) -> None:
        if value != self.value:
            self.value, self.since, self.ended, self.until = value, since, self.until, since
            self._off_seconds = 0.0
