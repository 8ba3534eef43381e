"""What the timing of a camera's frames tells: that it has stopped, or that frames are lost."""

from __future__ import annotations

import statistics
from collections import deque

# A camera has stopped after this many seconds with no frame, or this many of its usual gaps.
SHORTEST_SILENCE, SILENT_GAPS = 0.6, 2.5
FEWEST_GAPS_TO_JUDGE = 8
# Loss is told from the stamps of the last few seconds.
WINDOW_SECONDS = 5.0


class Cadence:
    def __init__(self) -> None:
        self._stamps: deque[float] = deque(maxlen=300)
        self._arrival_gaps: deque[float] = deque(maxlen=5)
        self._received: float | None = None

    def note(self, stamp: float, received: float) -> None:
        if self._received is not None:
            self._arrival_gaps.append(received - self._received)
        self._received = received
        stamps = self._stamps
        if stamps and stamp < stamps[-1] - 1.0:
            stamps.clear()
        if not stamps or stamp > stamps[-1]:
            stamps.append(stamp)
        while len(stamps) > 2 * FEWEST_GAPS_TO_JUDGE and stamp - stamps[0] > WINDOW_SECONDS:
            stamps.popleft()

    def has_stopped(self, now: float) -> bool:
        if self._received is None:
            return False
        usual = statistics.median_low(self._arrival_gaps) if self._arrival_gaps else 0.0
        return now - self._received > max(SHORTEST_SILENCE, SILENT_GAPS * usual)

    def loss(self) -> tuple[float, float]:
        """The share of the camera's frames that did not come, and the seconds between its frames.

        Both are 0 where the stamps keep no beat, and so cannot tell.
        """
        stamps = list(self._stamps)
        # The longest gap is left out: a camera that restarts has lost nothing on the way.
        gaps = sorted(later - earlier for earlier, later in zip(stamps, stamps[1:]))[:-1]
        if len(gaps) < FEWEST_GAPS_TO_JUDGE:
            return 0.0, 0.0
        shortest = gaps[len(gaps) // 10]
        period = statistics.median(gap for gap in gaps if gap < 1.5 * shortest)
        beats = [gap / period for gap in gaps]
        on_the_beat = sum(abs(beat - round(beat)) < 0.25 for beat in beats)
        if on_the_beat < 0.75 * len(beats):
            return 0.0, 0.0
        return max(1 - len(beats) / sum(beats), 0.0), period
