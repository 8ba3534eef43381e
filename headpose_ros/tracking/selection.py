"""Whom to report, and who among them is the primary head."""

from __future__ import annotations

import math

from headpose_ros.attention import classes
from headpose_ros.attention.engagement import ENGAGED, GONE_SECONDS, Engagement, is_attended
from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry.camera import Camera
from headpose_ros.settings.parameters import WHOLE_IMAGE, TrackerSettings
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.tracks import Track

# Another head takes the primary one's place, or the last of `max_faces`, when this much nearer.
TAKE_OVER_RATIO = 0.8
# A head that is reported stays so this far past `region`, as a share of the image, and past
# `max_distance`, as a share of that. Otherwise one at the border would flicker.
REGION_SLACK, DISTANCE_SLACK = 0.01, 0.03


def is_seated(
    sighting: Sighting, metres: float, camera: Camera, settings: TrackerSettings, stays: bool
) -> bool:
    """Whether it is within `region` and `max_distance`. `stays` is for one that was just now."""
    if 0 < settings.max_distance * (1 + DISTANCE_SLACK if stays else 1) < metres:
        return False
    if settings.region == WHOLE_IMAGE:
        return True
    u, v = camera.project(*sighting.centre)
    x, y = min(max(u / camera.width, 0), 1), min(max(v / camera.height, 0), 1)
    (x0, y0, x1, y1), slack = settings.region, REGION_SLACK if stays else 0.0
    return bool(x0 - slack <= x <= x1 + slack and y0 - slack <= y <= y1 + slack)


def claim(
    sighting: Sighting, track: Track | None, camera: Camera, settings: TrackerSettings
) -> tuple[bool, bool, float]:
    """The order in which heads get the places of `max_faces`: the seated, faces, the nearest."""
    stays, spans = track is not None and track.is_reported, math.hypot(*sighting.eye)
    metres = spans * ((track and track.eye_span) or settings.eye_span)
    return (
        not is_seated(sighting, metres, camera, settings, stays),
        sighting.facing > classes.BACK,
        spans * TAKE_OVER_RATIO if stays else spans,
    )


def nearest_first(heads: list[Head]) -> list[Head]:
    """Those that are turned away come last."""
    if len(heads) < 2:
        return heads
    return sorted(heads, key=lambda head: (head.turned_away, _distance(head)))


class Primary:
    """Remembers who it is, so that it does not flip between equals."""

    def __init__(self) -> None:
        self._id: int | None = None
        self._engagements: dict[int, Engagement] = {}
        self._seen_at: dict[int, float] = {}

    def put_first(self, heads: list[Head], now: float, settings: TrackerSettings) -> list[Head]:
        """`heads` are the nearest first."""
        engaged = self._engaged(heads, now, settings) if settings.primary == ENGAGED else []
        if len(heads) > 1:
            rivals = engaged or [head for head in heads if head.turned_away == heads[0].turned_away]
            first = rivals[0]
            for head in rivals:
                if head.id == self._id and _distance(first) > TAKE_OVER_RATIO * _distance(head):
                    first = head
            heads = [first, *(head for head in heads if head is not first)]
        if heads:
            self._id = heads[0].id
        return heads

    def _engaged(self, heads: list[Head], now: float, settings: TrackerSettings) -> list[Head]:
        seen = {head.id: head for head in heads}
        recent = {n: at for n, at in self._seen_at.items() if now - at <= GONE_SECONDS}
        self._seen_at = recent | dict.fromkeys(seen, now)
        self._engagements = {n: self._engagements.get(n) or Engagement() for n in self._seen_at}
        for number, engagement in self._engagements.items():
            if head := seen.get(number):
                attending = is_attended(head.target_now, head.target_has_camera, settings)
                engagement.update(attending, head.eyes_shut, now, settings)
            else:
                engagement.update(None, False, now, settings)
        return [h for h in heads if self._engagements[h.id].state == ENGAGED and not h.turned_away]


def _distance(head: Head) -> float:
    return math.hypot(*head.position.tolist())
