"""One person's events, from when they come until they are gone."""

from __future__ import annotations

import math

from headpose_ros.attention.engagement import DISTRACTED, ENGAGED, Engagement, is_attended
from headpose_ros.attention.steady import Steady
from headpose_ros.attention.targets import encloses_camera
from headpose_ros.events.event import (
    EYES_CLOSED,
    EYES_UNSEEN,
    GLANCE,
    NOD,
    PRESENT,
    SHAKE,
    EventLog,
)
from headpose_ros.events.gestures import Gesture
from headpose_ros.geometry import rotations
from headpose_ros.geometry.shapes import AWAY, NONE
from headpose_ros.settings.parameters import AttentionSettings
from headpose_ros.tracking.head import Head

UNSEEN_SECONDS = 5.0


class Person:
    """`reads_eyes` is false when nothing tries to, so that unseen eyes are no news."""

    def __init__(self, number: int, now: float, reads_eyes: bool) -> None:
        self.log, self.seen_at, self._reads_eyes = EventLog(number), now, reads_eyes
        self._look: Steady[str] = Steady()
        self._shut: Steady[bool] = Steady()
        self._unseen: Steady[bool] = Steady()
        self._engagement, self._attended_target = Engagement(), ""
        self._nod, self._shake = Gesture(NOD, self.log), Gesture(SHAKE, self.log)
        self.log.begin(PRESENT, now)

    @property
    def state(self) -> str:
        return next(k for k in (EYES_CLOSED, DISTRACTED, ENGAGED, PRESENT) if k in self.log.open)

    def update(self, head: Head | None, now: float, settings: AttentionSettings) -> None:
        """`head` is None in a frame that does not show this person."""
        if head:
            self.seen_at = now
        self._follow_look(head, now)
        self._follow_engagement(head, now, settings)
        self._follow_eyes(head, now, settings)
        self._follow_gestures(head, now)

    def leave(self) -> None:
        self._follow_gestures(None, self.seen_at)
        self._end(GLANCE, self._look.until)
        self._end(EYES_CLOSED, self._shut.until)
        for kind in reversed(list(self.log.open)):
            self._end(kind, self.seen_at)

    def _end(self, kind: str, end: float) -> None:
        self.log.end(kind, min(end, self.seen_at))

    def _follow_look(self, head: Head | None, now: float) -> None:
        look = self._look
        if look.update(_target_of(head) if head and not head.eyes_shut else None, now):
            self._end(GLANCE, look.ended)
            if look.value and look.value not in (AWAY, NONE):
                self.log.begin(GLANCE, look.since, look.value)

    def _follow_engagement(
        self, head: Head | None, now: float, settings: AttentionSettings
    ) -> None:
        engagement, before = self._engagement, self._engagement.state
        attending = _is_attending(head, settings) if head else None
        if engagement.update(attending, bool(head and head.eyes_shut), now, settings):
            self._end(before, engagement.ended)
            if engagement.state == DISTRACTED:
                self.log.begin(DISTRACTED, engagement.since)
            elif engagement.state == ENGAGED:
                self.log.begin(ENGAGED, engagement.since, self._attended_target)
        if head and attending:
            self._attended_target = _target_of(head)

    def _follow_eyes(self, head: Head | None, now: float, settings: AttentionSettings) -> None:
        shut = head.eyes_shut if head and head.eyes_open is not None else None
        self._time(EYES_CLOSED, self._shut, shut, now, settings.closed_seconds)
        if self._reads_eyes:
            unseen = (head.eyes_open is None and not head.turned_away) if head else None
            self._time(EYES_UNSEEN, self._unseen, unseen, now, UNSEEN_SECONDS)

    def _time(
        self, kind: str, steady: Steady[bool], holds: bool | None, now: float, seconds: float
    ) -> None:
        """An event of `kind` lasts while something holds, if that is for at least `seconds`."""
        if steady.update(holds, now):
            self._end(kind, steady.ended)
        if steady.value and steady.lasted(seconds):
            self.log.begin(kind, steady.since)

    def _follow_gestures(self, head: Head | None, now: float) -> None:
        if head is None or head.turned_away:
            self._nod.interrupt()
            self._shake.interrupt()
            return
        yaw, pitch, _ = head.angles
        self._nod.update(pitch, yaw, now)
        self._shake.update(yaw, pitch, now)


def _target_of(head: Head) -> str:
    return head.target_now or head.target


def _is_attending(head: Head, settings: AttentionSettings) -> bool:
    name, has_camera = _target_of(head), head.target_has_camera
    # Heads that were stored, or made by other code, may not say whether it encloses the camera.
    for target in settings.targets:
        if target.name == name and not has_camera:
            mount = rotations.about_z(-math.radians(head.rotation))
            has_camera = encloses_camera(target, {}, head.position.tolist(), mount)
    return is_attended(name, has_camera, settings)
