"""Frames in, heads out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from headpose_ros.attention import classes
from headpose_ros.detection.detector import make_detector
from headpose_ros.detection.per_head import load_readers, with_readings
from headpose_ros.detection.pose import PoseEstimator
from headpose_ros.detection.search import Search
from headpose_ros.detection.sides import Sides
from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Transform
from headpose_ros.imaging.frame import Frame, as_frame
from headpose_ros.imaging.view import Scene
from headpose_ros.inference.backends import Backend
from headpose_ros.inference.model import bundled_model
from headpose_ros.settings.declarations import check_names
from headpose_ros.settings.parameters import TrackerSettings, check_live, values_of
from headpose_ros.support.stopwatch import Stopwatch
from headpose_ros.tracking.clock import FrameClock, Step
from headpose_ros.tracking.describe import head_of, judge
from headpose_ros.tracking.following import Following
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.lens_choice import LensChoice
from headpose_ros.tracking.placement import check_depth, place
from headpose_ros.tracking.routine_search import RoutineSearch
from headpose_ros.tracking.tracks import Track, assign

# For this long after a head is lost, every frame is searched for it.
SEARCH_SECONDS = 0.25
# Another head takes the primary one's place, or the last of `max_faces`, when this much nearer.
TAKE_OVER_RATIO = 0.8


class HeadTracker:
    """Finds heads and follows them. Keyword arguments are the fields of `TrackerSettings`.

    Images are NumPy arrays in gray, BGR or BGRA. One tracker serves one camera, from one thread at
    a time.
    """

    def __init__(self, **settings: Any) -> None:
        check_names(settings, values_of(TrackerSettings))
        self.settings = chosen = TrackerSettings(**settings)
        self.backend = Backend(chosen.backend, chosen.threads)
        self.stopwatch = Stopwatch()
        pose = self.backend.load(chosen.pose_model or bundled_model("pose"), "pose")
        detector = self.backend.load(chosen.detector_model or bundled_model("detector"), "detector")
        head = self.backend.load(chosen.head_model or bundled_model("head"), "head")
        self.pose = PoseEstimator(pose, self.stopwatch)
        self.sides = Sides(PoseEstimator(head, self.stopwatch), self.pose.framing)
        self.search = Search(make_detector(detector), self.pose, self.sides, self.stopwatch)
        self._readers = load_readers(self.backend, chosen)
        self.backend.start()
        self._ids = itertools.count(1)
        self._frame_size = 0, 0
        self.lens = LensChoice()
        # What was wrong with the last frame's calibration or depth, and so was not used.
        self.doubts: list[str] = []
        # Whether `update` dropped its last frame, for being older than the one before.
        self.was_late = False
        self.reset()

    def reset(self) -> None:
        """Forgets every track. Ids are not used again."""
        self._clock = FrameClock()
        self._forget()

    def _forget(self) -> None:
        self._tracks: list[Track] = []
        self._heads: list[Head] = []
        self._primary: int | None = None
        self._searched_at = -math.inf
        self._fixed_frame: Transform | None = None
        self._routine_search = RoutineSearch(self.search)

    def configure(self, **changes: Any) -> None:
        """Changes tuning settings while running."""
        check_names(changes, values_of(TrackerSettings))
        check_live(changes, TrackerSettings)
        self.settings = replace(self.settings, **changes)
        if changes.keys() & {"rotation", "fov", "fixed_frame"}:
            self.reset()
        self._routine_search = RoutineSearch(self.search)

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
        """The heads in one photo, the nearest face first, numbered from 1. It changes no track."""
        scene = self._scene(image, camera, depth)
        found = self.search.find(scene, self.settings, [])
        sightings = sorted(found, key=_claim)[: self.settings.max_faces]
        tracks = [Track(number, sighting, 0.0) for number, sighting in enumerate(sightings, 1)]
        return self._heads_of(scene, sightings, tracks, now=0.0, depth=depth, frames=frames or {})

    def update(
        self,
        image: np.ndarray | Frame,
        stamp: float,
        camera: Camera | None = None,
        *,
        depth: np.ndarray | None = None,
        frames: Mapping[str, Transform] | None = None,
        received: float | None = None,
    ) -> list[Head]:
        """The heads in the next frame of a video: the primary one, then the nearest first.

        Heads that are turned away come after all those whose faces show.

        `stamp` is in seconds. `depth` is aligned with the image. `frames` gives, for the frames of
        targets and for `fixed_frame`, their poses in the camera's optical frame. `received` is
        when the frame came, which stands in for stamps that do not change.
        """
        scene, frames = self._scene(image, camera, depth), frames or {}
        before = self._clock.now
        step = self._clock.advance(float(stamp), received)
        self.was_late = step is Step.LATE
        if self.was_late:
            return list(self._heads)
        size = scene.frame.width, scene.frame.height
        if step is Step.RESTART or size != self._frame_size:
            self._forget()
            self._frame_size = size
        now = self._clock.now
        self._drop_lost_tracks(before, now)
        self._follow_camera(frames.get(self.settings.fixed_frame))
        sightings, tracks = self._pair_with_tracks(self._sight(scene, before, now), now)
        heads = self._heads_of(scene, sightings, tracks, now=now, depth=depth, frames=frames)
        self._heads = self._primary_first(heads)
        return list(self._heads)

    def camera_for(self, frame: Frame, camera: Camera | None) -> Camera:
        """`camera` at the frame's size, or a lens of `fov` degrees when there is none."""
        return self.lens.choose(camera, frame.width, frame.height, self.settings.fov)

    def _scene(
        self, image: np.ndarray | Frame, camera: Camera | None, depth: np.ndarray | None
    ) -> Scene:
        self.backend.switch_if_ready()
        frame = as_frame(image)
        if depth is not None:
            check_depth(depth)
        fitted = self.camera_for(frame, camera)
        self.doubts = [self.lens.doubt] if self.lens.doubt else []
        return Scene(frame, fitted, self.settings.mount)

    def _drop_lost_tracks(self, before: float, now: float) -> None:
        lost_seconds = self.settings.lost_seconds
        if now - before > 2 * max(lost_seconds, 1.0):
            self._tracks = []
        # The time of one slow frame is not held against a track that was seen in the last one.
        since = min(now - lost_seconds, before)
        self._tracks = [track for track in self._tracks if track.seen_at >= since]

    def _follow_camera(self, fixed_frame: Transform | None) -> None:
        """Tracks are kept in the camera's frame, and moved against the camera's own motion."""
        if fixed_frame and self._fixed_frame:
            motion = fixed_frame.after(self._fixed_frame.inverse())
            for track in self._tracks:
                track.move(motion, self.settings.eye_span)
        self._fixed_frame = fixed_frame

    def _sight(self, scene: Scene, before: float, now: float) -> list[Sighting]:
        """Looks where each head should be, and searches if one is missing or a search is due."""
        settings = self.settings
        if not self.pose.tracks:
            return self.search.find(scene, settings, [])
        since = min(now - SEARCH_SECONDS, before)
        recent = [track for track in self._tracks if track.seen_at >= since]
        followed = Following(self.search, settings, scene, before, now).heads(recent)
        if len(followed) < len(recent):
            self._searched_at = now
            return _merged(followed, self.search.find(scene, settings, followed))
        next_frame_at = now + self._clock.period
        if next_frame_at - self._searched_at > settings.detection_interval + 1e-6:
            self._searched_at = now
            return _merged(followed, self._routine_search.find(scene, settings, followed, now))
        return followed

    def _pair_with_tracks(
        self, found: list[Sighting], now: float
    ) -> tuple[list[Sighting], list[Track]]:
        """The sightings to report, and the track of each. New heads get new tracks."""
        reported = {head.id for head in self._heads}

        def rank(pair: tuple[Sighting, Track | None]) -> tuple[bool, float]:
            sighting, track = pair
            stays = track is not None and track.id in reported
            return _claim(sighting, TAKE_OVER_RATIO if stays else 1.0)

        pairs = sorted(zip(found, assign(self._tracks, found, now)), key=rank)
        sightings, tracks = [], []
        for sighting, track in pairs[: self.settings.max_faces]:
            if track is None:
                track = Track(next(self._ids), sighting, now)
                self._tracks.append(track)
            sightings.append(sighting)
            tracks.append(track)
        return sightings, tracks

    def _heads_of(
        self,
        scene: Scene,
        sightings: list[Sighting],
        tracks: list[Track],
        *,
        now: float,
        depth: np.ndarray | None,
        frames: Mapping[str, Transform],
    ) -> list[Head]:
        """Brings each track up to date with its sighting. The nearest face comes first."""
        settings, heads = self.settings, []
        for sighting, track in zip(with_readings(self._readers, scene, sightings), tracks):
            placement = place(sighting, scene.camera, depth, settings)
            if placement.doubt:
                self.doubts.append(placement.doubt)
            track.follow(sighting, placement, now, settings)
            verdict = judge(sighting, placement, track, frames, settings)
            track.attention = classes.choose(verdict.class_scores, track.attention)
            track.turned_away = classes.is_turned_away(verdict.back_score, track.turned_away)
            track.target.update(verdict.target, now, settings.target_hold)
            if track.turned_away and settings.faces_only:
                continue
            heads.append(
                head_of(sighting, placement, track, verdict, scene.camera, settings.rotation)
            )
        return sorted(heads, key=lambda head: (head.turned_away, _distance(head)))

    def _primary_first(self, heads: list[Head]) -> list[Head]:
        for index, head in enumerate(heads):
            if head.turned_away != heads[0].turned_away:
                break
            if head.id == self._primary and _distance(heads[0]) > TAKE_OVER_RATIO * _distance(head):
                heads.insert(0, heads.pop(index))
                break
        if heads:
            self._primary = heads[0].id
        return heads


def _merged(followed: list[Sighting], found: list[Sighting]) -> list[Sighting]:
    """A face that a search finds replaces a skull that was followed in its place."""
    return [old for old in followed if not any(map(old.overlaps, found))] + found


def _distance(head: Head) -> float:
    return math.hypot(*head.position.tolist())


def _claim(sighting: Sighting, factor: float = 1.0) -> tuple[bool, float]:
    """The order in which heads get the places of `max_faces`: faces first, then the nearest."""
    return sighting.facing > classes.BACK, math.hypot(*sighting.eye) * factor
