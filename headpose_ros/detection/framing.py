"""Where a crop lies around a head. Training and the runtime share this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

# A face box's width and height, in eye spans.
BOX_WIDTH_SPANS, BOX_SPANS = 2.15, 2.85


@dataclass(frozen=True)
class Framing:
    """Lengths are in eye spans. The methods take floats or arrays alike."""

    spans: float = 2.8
    # The crop's centre against the eye point, in the head's own frame.
    below: float = 0.35
    behind: float = 0.45
    # The side of a first crop, in long sides of the detector's box.
    box_sides: float = 1.0

    def centre_offset(self, down: Any, back: Any) -> Any:
        """From the eye point to the crop's centre, given the head's down and back directions."""
        return self.below * down + self.behind * back
