"""What is remembered of each person between frames, and which sighting is whose."""

from __future__ import annotations

import math

from headpose_ros.detection.pose import PoseEstimator
from headpose_ros.detection.sides import doubtful
from headpose_ros.detection.sighting import SKULL_BEHIND, SKULL_ONLY, Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import ZERO, Quaternion, Transform, Vector
from headpose_ros.imaging.view import Scene, View
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.placement import Placement
from headpose_ros.tracking.smoothing import PoseSmoother, share_of_new
from headpose_ros.tracking.target_choice import TargetChoice

VELOCITY_CUTOFF = 2.0
# In crop sides.
HOLD_WITHIN = 0.035
# A sighting can be a track's when it is within this many eye spans of the prediction, and this
# many more for each second that has passed. A head is about three spans wide.
GATE, GATE_A_SECOND = 2.2, 6.0
# What a doubling of distance, and a second out of sight, count for in spans.
DOUBLING_COST, UNSEEN_COST = 3.0, 0.5


class Track:
    """Points are in the camera's present optical frame, in eye spans; the pose is in metres."""

    def __init__(self, number: int, sighting: Sighting, now: float) -> None:
        self.id, self.seen_at = number, now
        self.centre, self.roll, self.view = sighting.centre, sighting.roll, sighting.view
        self.velocity = ZERO
        # When last seen: how far it was turned, and whether it was less than a sure face.
        self.facing, self.doubtful = sighting.facing, doubtful(sighting)
        # What the detector said when it last found this head.
        self.detector_evidence = 0.0
        # In metres, once depth has shown it. It bridges frames that have none.
        self.eye_span: float | None = None
        self.attention, self.target = "", TargetChoice()
        self.turned_away: bool | None = None
        self._smoother: PoseSmoother | None = None

    @property
    def pose(self) -> tuple[Vector, Quaternion]:
        assert self._smoother
        return self._smoother.position, self._smoother.orientation

    def predicted(self, now: float) -> Vector:
        return rotations.add(self.centre, self.velocity, now - self.seen_at)

    def view_at(self, centre: Vector, pose: PoseEstimator, scene: Scene) -> View:
        """The last view, for as long as it fits: every move of a crop adds jitter."""
        view = self.view
        shift = rotations.angle_between(centre, view.direction) / view.side
        zoom = view.side * math.hypot(*centre) / pose.framing.spans
        if math.hypot(shift, (zoom - 1) / 2, (self.roll - view.roll) / 3) < HOLD_WITHIN:
            return view
        return pose.view_of(centre, self.roll, scene.mount)

    def follow(
        self, sighting: Sighting, placement: Placement, now: float, settings: TrackerSettings
    ) -> None:
        seconds = now - self.seen_at
        if sighting.detector_evidence is not None:
            self.detector_evidence = sighting.detector_evidence
        self.eye_span = placement.eye_span or self.eye_span
        position = rotations.scale(sighting.eye, self.eye_span or settings.eye_span)
        if self._smoother and settings.smoothing:
            self._smoother.update(position, sighting.orientation, seconds, settings.smoothing)
        else:
            self._smoother = PoseSmoother(position, sighting.orientation)
        if seconds > 0:
            # Distance is too noisy to extrapolate, so only motion across the view counts.
            level = rotations.scale(sighting.direction, math.hypot(*self.centre))
            velocity = rotations.scale(rotations.add(level, self.centre, -1.0), 1 / seconds)
            share = share_of_new(VELOCITY_CUTOFF, seconds)
            self.velocity = rotations.lerp(self.velocity, velocity, share)
        self.centre, self.roll, self.view = sighting.centre, sighting.roll, sighting.view
        self.facing, self.doubtful = sighting.facing, doubtful(sighting)
        self.seen_at = now

    def move(self, motion: Transform, usual_eye_span: float) -> None:
        """`motion` takes points from the camera's last frame into its present one, in metres."""
        eye_span = self.eye_span or usual_eye_span
        moved = motion.apply(rotations.scale(self.centre, eye_span))
        self.centre = rotations.scale(moved, 1 / eye_span)
        self.velocity = rotations.rotate(motion.rotation, self.velocity)
        turned = rotations.multiply(motion.rotation, self.view.rotation)
        self.view = self.view._replace(rotation=turned)
        if self._smoother:
            self._smoother.move(motion)


def assign(tracks: list[Track], sightings: list[Sighting], now: float) -> list[Track | None]:
    """The track of each sighting: the closest pairs first, and no track twice."""
    pairs = []
    for number, track in enumerate(tracks):
        predicted, unseen = track.predicted(now), now - track.seen_at
        direction, distance = rotations.unit(predicted), math.hypot(*track.centre)
        gate = GATE + GATE_A_SECOND * unseen
        if track.facing > SKULL_ONLY:
            # It may have been read the wrong way round, with its face on the skull's other side.
            gate += SKULL_BEHIND
        for index, sighting in enumerate(sightings):
            cost = math.dist(direction, sighting.direction) * distance
            if cost < gate:
                cost += DOUBLING_COST * abs(math.log2(sighting.distance / distance))
                if cost < gate:
                    pairs.append((cost + UNSEEN_COST * unseen, number, index))
    owners: list[Track | None] = [None] * len(sightings)
    taken = set()
    for _, number, index in sorted(pairs):
        if number not in taken and owners[index] is None:
            owners[index] = tracks[number]
            taken.add(number)
    return owners
