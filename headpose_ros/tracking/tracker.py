"""Frames in, heads out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from headpose_ros.attention import classes
from headpose_ros.attention.target_choice import TargetChoice
from headpose_ros.attention.targets import faced_target, people_ahead
from headpose_ros.detection.detector import make_detector
from headpose_ros.detection.per_head import load_readers, with_readings
from headpose_ros.detection.pose import PoseEstimator
from headpose_ros.detection.search import Search
from headpose_ros.detection.sides import Sides
from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Transform
from headpose_ros.geometry.shapes import person_name
from headpose_ros.imaging.frame import Frame, as_frame
from headpose_ros.imaging.view import Scene
from headpose_ros.inference.backends import Backend
from headpose_ros.inference.model import bundled_model
from headpose_ros.settings.declarations import check_names
from headpose_ros.settings.parameters import TrackerSettings, check_live, values_of
from headpose_ros.support.stopwatch import Stopwatch
from headpose_ros.tracking.clock import FrameClock, Step
from headpose_ros.tracking.describe import Seen, class_scores, head_of, ray_of
from headpose_ros.tracking.following import Following
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.lens_choice import LensChoice
from headpose_ros.tracking.placement import check_depth, place
from headpose_ros.tracking.roster import Roster
from headpose_ros.tracking.routine_search import RoutineSearch
from headpose_ros.tracking.selection import Primary, claim, is_seated, nearest_first
from headpose_ros.tracking.tracks import Track

# For this long after a head is lost, every frame is searched for it.
SEARCH_SECONDS = 0.25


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
        # What was wrong with the last frame's calibration or depth, and so was not used; or
        # with the settings.
        self.doubts: list[str] = []
        # Whether `update` dropped its last frame, for being older than the one before.
        self.was_late = False
        self.reset()

    def reset(self) -> None:
        """Forgets every track. Ids are not used again."""
        self._clock = FrameClock()
        self._forget()

    def _forget(self) -> None:
        self._roster = Roster()
        self._heads: list[Head] = []
        self._primary = Primary()
        self._searched_at = -math.inf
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
        pairs = self._given_places([(sighting, None) for sighting in found], scene.camera, now=0.0)
        return self._heads_of(
            scene, pairs, ids=itertools.count(1), now=0.0, depth=depth, frames=frames or {}
        )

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
        now, roster, settings = self._clock.now, self._roster, self.settings
        roster.drop_lost(before, now, settings)
        if settings.fixed_frame in frames:
            roster.follow_camera(frames[settings.fixed_frame], now, settings.eye_span)
        pairs = self._pair_with_tracks(scene, self._sight(scene, before, now), before, now)
        heads = self._heads_of(scene, pairs, ids=self._ids, now=now, depth=depth, frames=frames)
        self._heads = self._primary.put_first(heads, now, settings)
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
        if self.settings.doubt:
            self.doubts.append(self.settings.doubt)
        return Scene(frame, fitted, self.settings.mount)

    def _sight(self, scene: Scene, before: float, now: float) -> list[Sighting]:
        """Looks where each head should be, and searches if one is missing or a search is due."""
        settings, roster = self.settings, self._roster
        if not self.pose.tracks:
            roster.notice_cut(scene.frame, now - before)
            return self.search.find(scene, settings, [])
        since = min(now - SEARCH_SECONDS, before)
        recent = [track for track in roster.tracks if track.seen_at >= since]
        following = Following(self.search, settings, scene, before, now)
        followed = following.heads(recent)
        # Asked only now, so that a JPEG is decoded once, at the detail that the crops need.
        if roster.notice_cut(scene.frame, now - before):
            followed = following.heads(recent)
        if len(followed) < len(recent):
            self._searched_at = now
            return _merged(followed, self.search.find(scene, settings, followed))
        next_frame_at = now + self._clock.period
        if next_frame_at - self._searched_at > settings.detection_interval + 1e-6:
            self._searched_at = now
            is_anyone_hidden = any(track.hidden_by for track in roster.tracks)
            found = self._routine_search.find(scene, settings, followed, now, is_anyone_hidden)
            return _merged(followed, found)
        return followed

    def _pair_with_tracks(
        self, scene: Scene, found: list[Sighting], before: float, now: float
    ) -> list[tuple[Sighting, Track]]:
        roster = self._roster
        owners = roster.assign(scene, found, before, now)
        heads = [
            (s, owner) for s, owner in zip(found, owners) if owner or not roster.is_fragment(s)
        ]
        pairs = self._given_places(heads, scene.camera, now)
        roster.note(scene, pairs, now)
        return pairs

    def _given_places(
        self, pairs: list[tuple[Sighting, Track | None]], camera: Camera, now: float
    ) -> list[tuple[Sighting, Track]]:
        """Those with the best claims to the places of `max_faces`. New heads get new tracks."""
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: claim(pair[0], pair[1], camera, self.settings))
        return [
            (sighting, track or Track(sighting, now))
            for sighting, track in pairs[: self.settings.max_faces]
        ]

    def _heads_of(
        self,
        scene: Scene,
        pairs: list[tuple[Sighting, Track]],
        *,
        ids: Iterator[int],
        now: float,
        depth: np.ndarray | None,
        frames: Mapping[str, Transform],
    ) -> list[Head]:
        """Brings each track up to date with its sighting. The nearest face comes first."""
        settings, shown, heads = self.settings, [], []
        sightings = with_readings(self._readers, scene, [sighting for sighting, _ in pairs])
        for sighting, (_, track) in zip(sightings, pairs):
            if seen := self._follow(scene, sighting, track, now, depth):
                track.id = track.id or self._next_id(ids)
                shown.append(seen)
        people = people_ahead({seen.track.id: seen.ray for seen in shown})
        for seen, person in zip(shown, people):
            choice = seen.track.target
            faced, scores = faced_target(
                seen.ray,
                settings.targets,
                frames,
                mount=settings.mount,
                person=person,
                last=choice.faced,
            )
            choice.update(faced, now, settings.target_hold)
            heads.append(head_of(seen, scores, scene.camera, frames, settings))
        return nearest_first(heads)

    def _next_id(self, ids: Iterator[int]) -> int:
        """Nobody gets the name that a configured target has."""
        return next(n for n in ids if person_name(n) not in self.settings.target_names)

    def _follow(
        self, scene: Scene, sighting: Sighting, track: Track, now: float, depth: np.ndarray | None
    ) -> Seen | None:
        """None for a head that is followed, but not reported."""
        settings = self.settings
        placement = place(sighting, scene.camera, depth, settings)
        if placement.doubt:
            self.doubts.append(placement.doubt)
        track.follow(sighting, placement, now, settings)
        scores, back_score = class_scores(sighting, track, settings)
        track.attention = classes.choose(scores, track.attention)
        track.turned_away = classes.is_turned_away(back_score, track.turned_away)
        ray = ray_of(sighting, placement, track, settings)
        track.is_reported = not (track.turned_away and settings.faces_only) and is_seated(
            sighting, math.hypot(*ray.origin), scene.camera, settings, stays=track.is_reported
        )
        if not track.is_reported:
            # What it last looked at is stale by the time that it is reported again.
            track.target = TargetChoice()
            return None
        return Seen(sighting, placement, track, scores, ray)


def _merged(followed: list[Sighting], found: list[Sighting]) -> list[Sighting]:
    """A face that a search finds replaces a skull that was followed in its place."""
    return [old for old in followed if not any(map(old.overlaps, found))] + found
