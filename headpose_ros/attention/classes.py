"""The five attention classes: cuts of yaw, where left and right are the person's own."""

from __future__ import annotations

import math
from collections.abc import Sequence

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import Quaternion

# In the order of rising yaw.
CLASSES = ("right_90", "right_45", "front", "left_45", "left_90")
BORDERS = tuple(math.radians(degrees) for degrees in (-67.5, -22.5, 22.5, 67.5))
# How far another class must lead before it replaces the present one.
HYSTERESIS = 0.4


def yaw_against(ahead: Quaternion, orientation: Quaternion) -> float:
    """`ahead` is the face frame that counts as a yaw of zero."""
    nose = rotations.rotate(orientation, rotations.FORWARD)
    forward, left, _ = rotations.rotate(rotations.inverse(ahead), nose)
    return math.atan2(left, forward)


def scores_from_yaw(yaw: float, deviation: float) -> list[float]:
    spread = deviation * math.sqrt(2)
    below = [0.0, *(0.5 + 0.5 * math.erf((border - yaw) / spread) for border in BORDERS), 1.0]
    return [upper - lower for lower, upper in zip(below, below[1:])]


def agreed(scores: list[float], logits: Sequence[float]) -> list[float]:
    """The geometric mean of two opinions."""
    top = max(logits)
    return normalised([math.sqrt(a * math.exp(b - top)) + 1e-9 for a, b in zip(scores, logits)])


def normalised(weights: list[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]


def choose(scores: dict[str, float], present: str) -> str:
    best = max(scores, key=scores.__getitem__)
    if present not in scores:
        return best
    lead = (scores[best] - scores[present]) / (scores[best] + scores[present])
    return best if lead > HYSTERESIS else present
