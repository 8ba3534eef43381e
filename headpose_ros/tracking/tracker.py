"""Frames in, heads out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from headpose_ros.detection.classifier import Classifier
from headpose_ros.detection.detector import make_detector
from headpose_ros.detection.pose import PoseEstimator, Sighting
from headpose_ros.detection.search import Finder, distinct, is_visible
from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Transform
from headpose_ros.imaging.frame import Frame, as_frame
from headpose_ros.inference.backends import Backend
from headpose_ros.inference.model import bundled_model
from headpose_ros.settings.declarations import check_names
from headpose_ros.settings.parameters import TrackerSettings, check_live, values_of
from headpose_ros.tracking.describe import Moment, describe
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.placement import check_depth
from headpose_ros.tracking.tracks import Track, assign

# A tracked crop is looked at again when it is more than this many sides off its head.
TRACKING_TOLERANCE = 0.12
# A track goes on while the pose network's logit for "a face" is above this.
KEEP_EVIDENCE = 0.5
# For this long after a head is lost, every frame is searched for it.
SEARCH_SECONDS = 0.25
# Another head becomes the primary one when it is this much nearer.
TAKE_OVER_RATIO = 0.8
# What passes between frames whose stamps are equal.
NOMINAL_PERIOD = 1 / 30


class HeadTracker:
    """Finds heads and follows them. Keyword arguments are the fields of `TrackerSettings`.

    Images are NumPy arrays in gray, BGR or BGRA. One tracker serves one camera, from one thread at
    a time.
    """

    def __init__(self, **settings: Any) -> None:
        check_names(settings, values_of(TrackerSettings))
        self.settings = chosen = TrackerSettings(**settings)
        self.backend = Backend(chosen.backend, chosen.threads)
        load = self.backend.load
        self.pose = PoseEstimator(load(chosen.pose_model or bundled_model("pose"), "pose"))
        detector = load(chosen.detector_model or bundled_model("detector"), "detector")
        self.finder = Finder(make_detector(detector), self.pose)
        self._classifier = None
        if chosen.attention_model:
            self._classifier = Classifier(load(chosen.attention_model, "classifier"))
        self.backend.start()
        self._ids = itertools.count(1)
        self._frame_size = 0, 0
        self._given_camera: Camera | None = None
        self._fitted_camera: Camera | None = None
        self.reset()

    def reset(self) -> None:
        """Forgets every track. Ids are not used again."""
        self._tracks: list[Track] = []
        self._primary: int | None = None
        self._stamp: float | None = None
        self._before = self._now = 0.0
        self._detected_at = -math.inf
        self._fixed_frame: Transform | None = None
        self.finder.forget()

    def configure(self, **changes: Any) -> None:
        """Changes tuning settings while running."""
        check_names(changes, values_of(TrackerSettings))
        check_live(changes, TrackerSettings)
        self.settings = replace(self.settings, **changes)
        if changes.keys() & {"rotation", "fov", "fixed_frame"}:
            self._fitted_camera = None
            self.reset()
        self.finder.forget()

    def close(self) -> None:
        """Frees GPU memory, and stops any engine build."""
        self.backend.close()

    def estimate(
        self,
        image: np.ndarray | Frame,
        camera: Camera | None = None,
        *,
        depth: np.ndarray | None = None,
        frames: Mapping[str, Transform] | None = None,
    ) -> list[Head]:
        """The heads in one photo, the nearest first, numbered from 1. Tracks are left alone."""
        self.backend.switch_if_ready()
        frame = as_frame(image)
        camera, settings = self.camera_for(frame, camera), self.settings
        sightings = self._nearest(self.finder.find(frame, camera, settings, []))
        tracks = [Track(number, s.centre, s.roll, 0.0) for number, s in enumerate(sightings, 1)]
        moment = Moment(0.0, camera, depth, frames or {}, settings)
        return self._describe(frame, sightings, tracks, moment)

    def update(
        self,
        image: np.ndarray | Frame,
        stamp: float,
        camera: Camera | None = None,
        *,
        depth: np.ndarray | None = None,
        frames: Mapping[str, Transform] | None = None,
    ) -> list[Head]:
        """The heads in the next frame of a video: the primary one, then the nearest first.

        `stamp` is in seconds. `depth` is aligned with the image. `frames` gives, for the frames of
        targets and for `fixed_frame`, their poses in the camera's optical frame.
        """
        self.backend.switch_if_ready()
        frame, frames = as_frame(image), frames or {}
        camera, settings = self.camera_for(frame, camera), self.settings
        if self._frame_size != (frame.width, frame.height):
            self.reset()
            self._frame_size = frame.width, frame.height
        now = self._advance(float(stamp))
        self._follow_camera(frames.get(settings.fixed_frame))

        sightings, missing = self._follow_tracks(frame, camera, now)
        # Due now if waiting for the next frame would overshoot the interval.
        due = 2 * now - self._before - self._detected_at > settings.detection_interval + 1e-6
        if missing or not self.pose.tracks:
            sightings += self.finder.find(frame, camera, settings, sightings)
            self._detected_at = now
        elif due:
            sightings += self.finder.find(frame, camera, settings, sightings, now)
            self._detected_at = now
        sightings = self._nearest(sightings)

        tracks = []
        for sighting, track in zip(sightings, assign(self._tracks, sightings, now)):
            if track is None:
                track = Track(next(self._ids), sighting.centre, sighting.roll, now)
                self._tracks.append(track)
            tracks.append(track)
        moment = Moment(now, camera, depth, frames, settings)
        return self._primary_first(self._describe(frame, sightings, tracks, moment))

    def camera_for(self, frame: Frame, camera: Camera | None) -> Camera:
        """`camera` at the frame's size, or a lens of `fov` degrees when there is none."""
        fitted, size = self._fitted_camera, (frame.width, frame.height)
        if (
            fitted is None
            or camera is not self._given_camera
            or (fitted.width, fitted.height) != size
        ):
            fitted = camera.resized(*size) if camera else Camera.from_fov(*size, self.settings.fov)
            self._given_camera, self._fitted_camera = camera, fitted
        return fitted

    def _advance(self, stamp: float) -> float:
        """Moves the tracker's own clock, which never stands still or runs back."""
        if not math.isfinite(stamp):
            raise HeadPoseError(f"The stamp is {stamp}. Give the frame's time in seconds.")
        elapsed = 0.0 if self._stamp is None else stamp - self._stamp
        if elapsed < 0:
            self.reset()
        if elapsed < 1e-6:
            # Nothing is known of the time between such frames, so motion and smoothing restart.
            elapsed, self._detected_at = NOMINAL_PERIOD, -math.inf
            self._tracks = [Track(t.id, t.centre, t.roll, t.seen_at) for t in self._tracks]
        # The time of one slow frame is not held against a track that was seen in the last one.
        keep_since = min(self._now + elapsed - self.settings.lost_seconds, self._now)
        if elapsed > 2 * max(self.settings.lost_seconds, 1.0):
            keep_since = math.inf
        self._tracks = [track for track in self._tracks if track.seen_at >= keep_since]
        self._before, self._stamp, self._now = self._now, stamp, self._now + elapsed
        return self._now

    def _follow_camera(self, fixed_frame: Transform | None) -> None:
        """Tracks are kept in the camera's frame, and moved against the camera's own motion."""
        if fixed_frame and self._fixed_frame:
            motion = fixed_frame.after(self._fixed_frame.inverse())
            for track in self._tracks:
                track.move(motion, self.settings.eye_span)
        self._fixed_frame = fixed_frame

    def _follow_tracks(
        self, frame: Frame, camera: Camera, now: float
    ) -> tuple[list[Sighting], bool]:
        """Looks where each head should be. Also says whether any is missing."""
        since = min(now - SEARCH_SECONDS, self._before)
        tracks = [track for track in self._tracks if track.seen_at >= since and self.pose.tracks]
        mount = self.settings.mount
        views = [track.next_view(now, self.pose, mount) for track in tracks]
        sightings = [
            sighting
            for sighting in self.pose.settle(frame, camera, views, mount, TRACKING_TOLERANCE)
            if sighting.evidence > KEEP_EVIDENCE and is_visible(sighting, camera)
        ]
        sightings = distinct(sightings, [])
        return sightings, len(sightings) < len(tracks)

    def _nearest(self, sightings: list[Sighting]) -> list[Sighting]:
        return sorted(sightings, key=lambda s: math.hypot(*s.eye))[: self.settings.max_faces]

    def _describe(
        self, frame: Frame, sightings: list[Sighting], tracks: list[Track], moment: Moment
    ) -> list[Head]:
        if moment.depth is not None:
            check_depth(moment.depth)
        scores: list = [None] * len(sightings)
        if self._classifier:
            scores = self._classifier.scores(frame, moment.camera, sightings, self.settings.mount)
        heads = [
            describe(s, track, moment, own) for s, track, own in zip(sightings, tracks, scores)
        ]
        return sorted(heads, key=_distance)

    def _primary_first(self, heads: list[Head]) -> list[Head]:
        for index, head in enumerate(heads):
            if head.id == self._primary and _distance(heads[0]) > TAKE_OVER_RATIO * _distance(head):
                heads.insert(0, heads.pop(index))
                break
        if heads:
            self._primary = heads[0].id
        return heads


def _distance(head: Head) -> float:
    return math.hypot(*head.position.tolist())
