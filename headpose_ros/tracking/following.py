"""Looks for each tracked head where it should be, with the network that suits its side."""

from __future__ import annotations

import math
from dataclasses import dataclass

from headpose_ros.detection.search import MOST_WAVER, Search, SearchFit
from headpose_ros.detection.sides import (
    HAND_OVER,
    KEEP_LOGIT,
    LEAST_FACING_ALONE,
    doubtful,
    joined,
)
from headpose_ros.detection.sighting import Sighting, distinct
from headpose_ros.geometry import rotations
from headpose_ros.imaging.view import Scene, View
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.cuts import LONGEST_STEP_SECONDS
from headpose_ros.tracking.tracks import Track

# A tracked crop is looked at again when it is more than this many sides off its head.
TRACKING_TOLERANCE = 0.12
# The face network is asked from a little before it has a share in the pose.
FACELESS = HAND_OVER[1] + math.radians(15)
# The most that a sure face can seem to turn away between two sightings, and more for each second.
# What is left when a face vanishes may look like the back of a head, but it did not turn.
MOST_TURN, MOST_TURN_A_SECOND = math.radians(45), math.radians(300)
# A search's offset says how rare heads are among its boxes. Where one just was, they are less so.
LEAST_RESUME_OFFSET = -2.5


@dataclass(frozen=True)
class Following:
    """One frame's work. `before` is the time of the last frame."""

    search: Search
    settings: TrackerSettings
    scene: Scene
    before: float
    now: float

    def heads(self, tracks: list[Track]) -> list[Sighting]:
        """The heads of those tracks that are still there."""
        faces = self._faces([track for track in tracks if track.facing < FACELESS])
        turning = [
            track
            for track in tracks
            if track not in faces or track.doubtful or doubtful(faces[track])
        ]
        faceless = []
        for track, head in self._whole_heads(turning).items():
            if track in faces:
                faces[track] = joined(faces[track], head)
            elif self._has_turned(track, head):
                faceless.append(head)
        followed = distinct(list(faces.values()), [])
        return followed + distinct(faceless, followed) if faceless else followed

    def _faces(self, tracks: list[Track]) -> dict[Track, Sighting]:
        pose = self.search.pose
        views = [track.view_at(track.predicted(self.now), pose, self.scene) for track in tracks]
        faces = pose.settle(self.scene, views, TRACKING_TOLERANCE)
        return self._still_there(tracks, views, faces, self.search.fit)

    def _whole_heads(self, tracks: list[Track]) -> dict[Track, Sighting]:
        if not tracks:
            return {}
        sides, views = self.search.sides, []
        for track in tracks:
            _, orientation = track.pose
            centre = sides.skull_centre(track.predicted(self.now), orientation)
            views.append(track.view_at(centre, sides.head, self.scene))
        heads = sides.settle(self.scene, views, TRACKING_TOLERANCE)
        there = self._still_there(tracks, views, heads, self.search.head_fit)
        # A nape can pass for a bowed face, so a sudden turn gets a second look.
        sudden = [track for track, head in there.items() if _turn(track, head) > MOST_WAVER]
        for track, again in zip(sudden, sides.look_closely(self.scene, [there[t] for t in sudden])):
            if again.face_logit > KEEP_LOGIT and _turn(track, again) < _turn(track, there[track]):
                there[track] = again
        return there

    def _still_there(
        self, tracks: list[Track], views: list[View], sightings: list[Sighting], fit: SearchFit
    ) -> dict[Track, Sighting]:
        # Once missed, or not where it was expected, a head must look as much like one as a new
        # head that the detector is unsure of. Otherwise its track would take hold of what is near.
        resume_logit = self.settings.least_evidence - max(fit.offset, LEAST_RESUME_OFFSET)
        resume_logit = max(resume_logit, KEEP_LOGIT)
        just_now, there = max(self.before, self.now - LONGEST_STEP_SECONDS), {}
        for track, view, sighting in zip(tracks, views, sightings):
            is_unbroken = track.seen_at >= just_now and sighting.view is view and not track.cut_off
            least = KEEP_LOGIT if is_unbroken else resume_logit
            if (
                sighting.face_logit > least
                and sighting.is_visible(self.scene.camera)
                and track.may_be(sighting, self.scene)
            ):
                there[track] = sighting
        return there

    def _has_turned(self, track: Track, head: Sighting) -> bool:
        """Whether turning explains that the face is gone."""
        most = track.facing + MOST_TURN + MOST_TURN_A_SECOND * (self.now - track.seen_at)
        return head.facing > LEAST_FACING_ALONE and (track.doubtful or head.facing < most)


def _turn(track: Track, head: Sighting) -> float:
    _, orientation = track.pose
    return math.hypot(*rotations.difference(orientation, head.orientation))
