"""Follows the people in one source, on a thread of its own, and keeps what the page shows."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections import deque
from typing import Any

import cv2

from headpose_ros.drawing.annotation import annotated, at_most, colour_of
from headpose_ros.errors import HeadPoseError
from headpose_ros.events.event import Event
from headpose_ros.events.monitor import AttentionMonitor
from headpose_ros.events.teaching import check_zone_name, taught_direction
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.shapes import Direction, person_name
from headpose_ros.messages.gaze import eye_class
from headpose_ros.settings.parameters import TrackerSettings, values_of
from headpose_ros.sources.cadence import Cadence
from headpose_ros.sources.capture import Capture
from headpose_ros.sources.lens import Lens
from headpose_ros.sources.pairing import FROZEN, Arrival, Pairing
from headpose_ros.sources.recording import Shot
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.tracker import HeadTracker

_log = logging.getLogger(__name__)
RECENT_EVENTS, LONGEST_SIDE, JPEG_QUALITY = 30, 1280, 80
NO_FRAMES = "No frames are coming. Check that the camera is plugged in and free."


class Session:
    """Any thread may call it."""

    def __init__(
        self,
        capture: Capture,
        camera: Camera | None,
        settings: TrackerSettings,
        frozen_seconds: float,
    ) -> None:
        self._capture = capture
        self._tracker = HeadTracker(**values_of(settings))
        self._monitor = AttentionMonitor(**values_of(settings))
        self._pairing = Pairing(Lens("the calibration", camera), self._take, lambda doubt: None)
        self._pairing.frozen_seconds = frozen_seconds if capture.is_live else 0.0
        self._began, self._cadence = time.monotonic(), Cadence()
        # Guards all below, and the tracker.
        self._changed = threading.Condition()
        self._shot: Shot | None = None
        self._heads: list[Head] = []
        self._events: deque[Event] = deque(maxlen=RECENT_EVENTS)
        self._problem = NO_FRAMES
        self._lesson: list[Head] | None = None
        self._one_lesson = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _now(self) -> float:
        return time.monotonic() - self._began

    def _read(self) -> None:
        try:
            for number, frame in enumerate(self._capture.frames(loop=True)):
                now = self._now()
                # A file keeps its own time, or a busy machine would stretch a glance.
                stamp = now if self._capture.is_live else number / self._capture.rate
                self._pairing.add_frame(frame, Arrival(round(stamp * 1e9), now))
        except (HeadPoseError, cv2.error) as error:
            _log.error("%s", error)
            with self._changed:
                self._fall_silent(str(error))

    def _take(self, shot: Shot) -> None:
        with self._changed:
            self._check_for_silence()
            self._cadence.note(shot.stamp, shot.received)
            if shot.frozen:
                self._fall_silent(FROZEN)
                return
            self._shot, self._heads, self._problem = shot, shot.tracked_by(self._tracker), ""
            self._note(self._monitor.update(shot.stamp, self._heads))
            if self._lesson is not None:
                self._lesson += self._heads[:1]
            self._changed.notify_all()

    def _check_for_silence(self) -> None:
        if not self._problem and self._cadence.has_stopped(self._now()):
            self._fall_silent(NO_FRAMES)

    def _fall_silent(self, problem: str) -> None:
        self._heads, self._problem = [], problem
        self._note(self._monitor.finish())

    def _note(self, events: list[Event]) -> None:
        """An event that has ended takes the place of its beginning."""
        for event in events:
            opened = Event(event.id, event.kind, event.target, event.start)
            if opened in self._events:
                self._events[self._events.index(opened)] = event
            else:
                self._events.appendleft(event)

    def _person(self, head: Head) -> dict[str, Any]:
        return {
            "id": person_name(head.id),
            "colour": colour_of(head.id),
            "state": self._monitor.state_of(head.id),
            "attention": head.attention,
            "target": head.target,
            "angles": head.angles,
            "gaze_angles": head.gaze_angles,
            "eyes": eye_class(head),
            "distance": math.hypot(*head.position),
        }

    def snapshot(self) -> dict[str, Any]:
        with self._changed:
            self._check_for_silence()
            return {
                "source": self._capture.name,
                "state": self._monitor.state,
                "problem": self._problem or " ".join(self._tracker.doubts),
                "people": [self._person(head) for head in self._heads],
                "events": [e.as_dict() | {"id": person_name(e.id)} for e in self._events],
                "targets": [target.name for target in self._tracker.settings.targets],
            }

    def picture(self, patience: float = 1.0) -> bytes | None:
        """The next frame as an annotated JPEG; or the last, if none comes."""
        with self._changed:
            self._changed.wait(patience)
            shot, heads = self._shot, self._heads
            if shot is None:
                return None
            camera = self._tracker.camera_for(shot.frame, shot.camera)
        picture = at_most(annotated(shot.frame.bgr, heads, camera), LONGEST_SIDE)
        return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()

    def teach(self, name: str, seconds: float) -> Direction:
        """Watches the primary person, and makes a target of where they look."""
        check_zone_name(name)
        with self._one_lesson:
            heads: list[Head] = []
            self._lesson = heads
            time.sleep(seconds)
            with self._changed:
                self._lesson = None
                zone = taught_direction(name, heads)
                others = [other for other in self._tracker.settings.targets if other.name != name]
                self._tracker.configure(targets=(*others, zone))
                self._monitor.configure(targets=(*others, zone))
        return zone

    def close(self) -> None:
        self._capture.stop()
        self._reader.join(timeout=3.0)
        self._tracker.close()
