"""Whether one person is engaged or distracted. docs/events.md has the rules."""

from __future__ import annotations

import math
from collections import deque

from headpose_ros.attention.steady import ROUNDING, Steady
from headpose_ros.geometry.shapes import CAMERA
from headpose_ros.settings.parameters import AttentionSettings

ENGAGED, DISTRACTED = "engaged", "distracted"
# Someone who is unseen for longer is gone, even if the tracker still knows their id.
GONE_SECONDS = 1.0
# Euro NCAP's visual attention time sharing: this long off, within this long, never this long on.
SHARED_SECONDS, WINDOW_SECONDS, RESET_SECONDS = 10.0, 30.0, 2.0


def is_attended(target: str, has_camera: bool, settings: AttentionSettings) -> bool:
    if settings.attended:
        return target in settings.attended
    return has_camera or target == CAMERA


class Engagement:
    """`state` is ENGAGED, DISTRACTED or empty. It began at `since`; the last ended at `ended`."""

    def __init__(self) -> None:
        self.state = ""
        self.since = self.ended = -math.inf
        self._on: Steady[bool] = Steady()
        self._was_engaged = False
        # The start and end of each look away that counts towards SHARED_SECONDS.
        self._looks_away: deque[tuple[float, float]] = deque()

    def update(
        self, attending: bool | None, eyes_shut: bool, now: float, settings: AttentionSettings
    ) -> bool:
        """Whether `state` changed. `attending` is None while the person is not seen."""
        on, before = self._on, (self.state, self.since)
        # Shut eyes attend to nothing, but only a head that points elsewhere looks away.
        if eyes_shut and (attending or on.value):
            attending = None
        on.update(attending, now)
        if on.value:
            self._looking(settings)
        elif on.value is False and (settings.attended or self._was_engaged):
            self._looking_away(settings)
        return (self.state, self.since) != before

    def _looking(self, settings: AttentionSettings) -> None:
        on = self._on
        if self.state == DISTRACTED:
            self.state, self.since, self.ended = "", on.since, on.since
            # What has been reported in full is not held against the next look away.
            if self._has_shared():
                self._looks_away.clear()
        elif not self.state and on.lasted(settings.engage_seconds):
            self.state, self.since, self._was_engaged = ENGAGED, on.since, True
        if on.lasted(RESET_SECONDS):
            self._looks_away.clear()

    def _looking_away(self, settings: AttentionSettings) -> None:
        on, looks = self._on, self._looks_away
        if looks and looks[-1][0] == on.since:
            looks.pop()
        looks.append((on.since, on.until))
        while looks[0][1] < on.until - WINDOW_SECONDS:
            looks.popleft()
        if self.state == DISTRACTED:
            return
        if on.lasted(settings.distraction_seconds):
            start = on.since
        elif len(looks) > 1 and self._has_shared():
            # It does not reach back into an earlier distraction.
            start = min((start for start, _ in looks if start >= self.ended), default=on.since)
        else:
            return
        # An engagement that began between those looks lasted until the next of them.
        after = max(start, self.since)
        self.ended = min((start for start, _ in looks if start >= after), default=after)
        self.state, self.since = DISTRACTED, start

    def _has_shared(self) -> bool:
        if not self._looks_away:
            return False
        opening = self._looks_away[-1][1] - WINDOW_SECONDS
        away = sum(end - max(start, opening) for start, end in self._looks_away)
        return away > SHARED_SECONDS - ROUNDING
