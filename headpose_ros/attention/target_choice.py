"""Keeps a target through short glances away from it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from headpose_ros.attention.steady import ROUNDING


@dataclass
class TargetChoice:
    """Leaves a target only once the head has been off it for a while."""

    name: str = ""
    # The latest frame's own, with no hold.
    faced: str = ""
    _left_at: float | None = None

    def update(self, faced: str, now: float, hold_seconds: float) -> str:
        self.faced = faced
        if faced != self.name and self._left_at is None:
            self._left_at = now
        off_for = math.inf if self._left_at is None else now - self._left_at
        if not self.name or off_for > hold_seconds - ROUNDING or faced == self.name:
            self.name, self._left_at = faced, None
        return self.name
