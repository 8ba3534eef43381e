"""The attention classes: cuts of yaw and pitch, where left and right are the person's own."""

from __future__ import annotations

import math
from collections.abc import Sequence

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import Quaternion

# The five that a pose network learns, in the order of rising yaw.
CLASSES = ("right_90", "right_45", "front", "left_45", "left_90")
BORDERS = tuple(math.radians(degrees) for degrees in (-67.5, -22.5, 22.5, 67.5))
# `back` replaces the outer two past this yaw, and `up` or `down` replaces `front` past this pitch.
BACK_DEGREES = 112.5
BACK, STEEP = math.radians(BACK_DEGREES), math.radians(30)
# How far another class must lead before it replaces the present one.
HYSTERESIS = 0.4


def angles_against(ahead: Quaternion, orientation: Quaternion) -> tuple[float, float]:
    """The nose's yaw and pitch. `ahead` is the face frame in which both count as zero."""
    nose = rotations.rotate(orientation, rotations.FORWARD)
    forward, left, up = rotations.rotate(rotations.inverse(ahead), nose)
    return math.atan2(left, forward), math.atan2(-up, math.hypot(forward, left))


def scores_from_yaw(yaw: float, deviation: float) -> list[float]:
    spread = deviation * math.sqrt(2)
    first, second, third, last = [math.erf((border - yaw) / spread) / 2 for border in BORDERS]
    return [0.5 + first, second - first, third - second, last - third, 0.5 - last]


def chance_past(angle: float, border: float, deviation: float) -> float:
    return 0.5 + 0.5 * math.erf((angle - border) / (deviation * math.sqrt(2)))


def all_scores(by_yaw: list[float], back: float, up: float, down: float) -> dict[str, float]:
    """Shares out the five scores, given the chances of being past each further border."""
    right_90, right_45, front, left_45, left_90 = by_yaw
    return {
        "right_90": right_90 * (1 - back),
        "right_45": right_45,
        "front": front * max(1 - up - down, 0.0),
        "left_45": left_45,
        "left_90": left_90 * (1 - back),
        "back": (right_90 + left_90) * back,
        "up": front * up,
        "down": front * down,
    }


def is_turned_away(back_score: float, was: bool | None) -> bool:
    """As steady at its border as the class `back` is. `was` is None for a new head."""
    if was is None:
        return back_score > 0.5
    return 2 * back_score - 1 > (-HYSTERESIS if was else HYSTERESIS)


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
