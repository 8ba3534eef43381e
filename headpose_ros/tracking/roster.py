"""Everyone who is being tracked: which sighting is whose, and how long the unseen are kept."""

from __future__ import annotations

import math

from headpose_ros.detection.sides import doubtful
from headpose_ros.detection.sighting import SKULL_BEHIND, SKULL_ONLY, Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Transform
from headpose_ros.imaging.frame import Frame
from headpose_ros.imaging.view import Scene
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.cuts import LONGEST_STEP_SECONDS, Cuts, likeness
from headpose_ros.tracking.tracks import Track

# A sighting can be a track's when it is within this many eye spans of the prediction, and this
# many more for each second that has passed. A head is about three spans wide.
GATE, GATE_A_SECOND = 2.2, 6.0
# What a doubling of distance, and a second out of sight, count for in spans.
DOUBLING_COST, UNSEEN_COST = 3.0, 0.5
# And being hidden: such a track is expected just where the head in front is, but that is not it.
HIDDEN_COST = 1.0
# How long someone keeps their id behind another head, and how near in line that is, in its spans.
HIDDEN_SECONDS, HIDING_SPANS = 3.0, 3.0
# How far from its middle a part of a head can be.
FRAGMENT_SPANS = 1.5
# How much nearer a head can seem from one frame to the next, as a share of its distance, and how
# many spans it can really come in a second.
SIZE_ERROR, APPROACH_SPEED = 0.15, 25.0
# Someone who is hidden or out of view is expected as near as if this long had passed, at most.
# A wider gate would give their id to anyone who came.
MOST_STRAYING_SECONDS = 1.0
# A head is out of view by the camera's doing if that has shifted it by this many radians.
LEAST_LOOK_AWAY = math.radians(2)
# A likeness is taken anew after this many seconds.
LIKENESS_SECONDS = 0.4


class Roster:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._cuts = Cuts()
        self._fixed_frame: Transform | None = None
        self._fixed_at = -math.inf
        self._camera_turned = False

    def drop_lost(self, before: float, now: float, settings: TrackerSettings) -> None:
        """`before` is the time of the last frame."""
        if now - before > 2 * max(settings.lost_seconds, 1.0):
            self.tracks = []
        # The time of one slow frame is not held against a track that was seen in the last one.
        self.tracks = [
            track
            for track in self.tracks
            if track.seen_at >= before or now <= _kept_until(track, settings)
        ]

    def follow_camera(self, fixed_frame: Transform, now: float, eye_span: float) -> None:
        """Tracks are kept in the camera's frame, and moved against the camera's own motion."""
        if self._fixed_frame:
            motion = fixed_frame.after(self._fixed_frame.inverse())
            self._camera_turned = 2 * math.hypot(*motion.rotation[:3]) > LEAST_LOOK_AWAY / 2
            for track in self.tracks:
                # One that was followed while the transform was missing has moved already.
                if track.seen_at <= self._fixed_at:
                    track.move(motion, eye_span)
        self._fixed_frame, self._fixed_at = fixed_frame, now

    def notice_cut(self, frame: Frame, seconds: float) -> bool:
        """Whether the scene was cut in the `seconds` since the last frame. It marks every track."""
        turned, self._camera_turned = self._camera_turned, False
        if not self.tracks:
            self._cuts = Cuts()
            return False
        if not self._cuts.is_cut(frame) or turned or seconds > LONGEST_STEP_SECONDS:
            return False
        for track in self.tracks:
            track.cut_off = True
        return True

    def assign(
        self, scene: Scene, sightings: list[Sighting], before: float, now: float
    ) -> list[Track | None]:
        """The track of each sighting: the closest pairs first, and no track twice."""
        pairs = [
            (cost, number, index)
            for number, track in enumerate(self.tracks)
            for cost, index in _candidates(track, sightings, before, now)
            if track.may_be(sightings[index], scene)
        ]
        owners: list[Track | None] = [None] * len(sightings)
        taken = set()
        for _, number, index in sorted(pairs):
            if number not in taken and owners[index] is None:
                owners[index] = self.tracks[number]
                taken.add(number)
        for number, track in enumerate(self.tracks):
            if number not in taken:
                _explain_absence(track, list(zip(sightings, owners)), scene.camera, now)
        return owners

    def is_fragment(self, sighting: Sighting) -> bool:
        """What still shows of a head that is being hidden can look like another, far and turned."""
        return doubtful(sighting) and any(
            rotations.angle_between(track.centre, sighting.direction) * math.hypot(*track.centre)
            < FRAGMENT_SPANS
            for track in self.tracks
            if track.hidden_by
        )

    def note(self, scene: Scene, pairs: list[tuple[Sighting, Track]], now: float) -> None:
        """Takes in the new tracks among those that were given a sighting in this frame."""
        for sighting, track in pairs:
            if track.likeness is None:
                self.tracks.append(track)
            if now - track.likeness_at > LIKENESS_SECONDS:
                track.likeness, track.likeness_at = likeness(scene, sighting), now
        if len(pairs) < len(self.tracks):
            for track in set(self.tracks) - {track for _, track in pairs}:
                track.is_reported = False


def _kept_until(track: Track, settings: TrackerSettings) -> float:
    until = track.seen_at + settings.lost_seconds
    # Each allows for the wait until the next search.
    if track.hidden_by:
        until = max(until, track.seen_at + HIDDEN_SECONDS + settings.detection_interval)
    if track.out_of_view_at:
        back_in_view = track.out_of_view_at + MOST_STRAYING_SECONDS + settings.detection_interval
        until = max(until, min(back_in_view, track.seen_at + settings.remember_seconds))
    return until


def _candidates(
    track: Track, sightings: list[Sighting], before: float, now: float
) -> list[tuple[float, int]]:
    """The cost and index of each sighting that could be this track's."""
    unseen, distance = now - track.seen_at, math.hypot(*track.centre)
    if track.hidden_by or track.out_of_view_at:
        unseen = min(unseen, MOST_STRAYING_SECONDS)
    places = [rotations.unit(track.predicted(track.seen_at + unseen))]
    if track.seen_at < before:
        # Unseen, they may have stopped, or have kept behind someone who moved.
        places.append(rotations.unit(track.centre))
        if track.hidden_by:
            places.append(track.hidden_by)
    gate = GATE + GATE_A_SECOND * unseen
    if track.facing > SKULL_ONLY:
        # It may have been read the wrong way round, with its face on the skull's other side.
        gate += SKULL_BEHIND
    handicap = UNSEEN_COST * unseen + (HIDDEN_COST if track.hidden_by else 0.0)
    found = []
    for place in places:
        for index, sighting in enumerate(sightings):
            cost = math.dist(place, sighting.direction) * distance
            if cost < gate:
                cost += DOUBLING_COST * abs(math.log2(sighting.distance / distance))
                if cost < gate and not _is_in_front(sighting, track, unseen):
                    found.append((cost + handicap, index))
    return found


def _is_in_front(sighting: Sighting, track: Track, seconds: float) -> bool:
    """Whether it is much nearer than this track can have come, and so is someone else."""
    nearest = math.hypot(*track.centre) * (1 - SIZE_ERROR) - APPROACH_SPEED * seconds
    return sighting.distance < nearest and not track.doubtful and sighting.has_face


def _explain_absence(
    track: Track, others: list[tuple[Sighting, Track | None]], camera: Camera, now: float
) -> None:
    direction, distance = rotations.unit(track.centre), math.hypot(*track.centre)
    place = track.hidden_by or direction
    for other, owner in others:
        in_line = math.dist(place, other.direction) * other.distance < HIDING_SPANS
        if in_line and other.distance < distance * (1 + SIZE_ERROR):
            track.hidden_by = other.direction
            if owner:
                # The one in front is still the same, so it was their moving that seemed a cut.
                track.cut_off = False
    if math.dist(direction, track.last_seen_along) > LEAST_LOOK_AWAY:
        u, v = camera.project(*track.centre)
        if not (0 <= u < camera.width and 0 <= v < camera.height):
            track.out_of_view_at = now
