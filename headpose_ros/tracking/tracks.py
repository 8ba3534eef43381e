"""What is remembered of each person between frames."""

from __future__ import annotations

import math

import numpy as np

from headpose_ros.attention.target_choice import TargetChoice
from headpose_ros.detection.eyes import ROLE as EYES
from headpose_ros.detection.pose import PoseEstimator
from headpose_ros.detection.sides import doubtful
from headpose_ros.detection.sighting import Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import ZERO, Quaternion, Transform, Vector
from headpose_ros.imaging.view import Scene, View
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.cuts import are_alike, likeness
from headpose_ros.tracking.placement import Placement
from headpose_ros.tracking.smoothing import GazeSmoother, PoseSmoother, share_of_new

VELOCITY_CUTOFF = 2.0
# In crop sides.
HOLD_WITHIN = 0.035


class Track:
    """Points are in the camera's present optical frame, in eye spans; the pose is in metres."""

    def __init__(self, sighting: Sighting, now: float) -> None:
        # It gets its id when it is first reported, so that ignored heads use none up.
        self.id, self.is_reported, self.seen_at = 0, False, now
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
        self.gaze = GazeSmoother()
        self._smoother: PoseSmoother | None = None
        # A coarse picture of the head, which it must match to be followed across a scene cut.
        self.likeness: np.ndarray | None = None
        self.likeness_at = -math.inf
        self._end_absence(sighting)

    def _end_absence(self, sighting: Sighting) -> None:
        # This one is not moved with the camera, so it shows how far that has looked away since.
        self.last_seen_along = sighting.direction
        # Why it is unseen: the way to a head that hides it; when it was last out of view; a cut.
        self.hidden_by: Vector | None = None
        self.out_of_view_at: float | None = None
        self.cut_off = False

    @property
    def pose(self) -> tuple[Vector, Quaternion]:
        assert self._smoother
        return self._smoother.position, self._smoother.orientation

    def predicted(self, now: float) -> Vector:
        return rotations.add(self.centre, self.velocity, now - self.seen_at)

    def may_be(self, sighting: Sighting, scene: Scene) -> bool:
        """Across a cut, only a head that looks the same can be this one."""
        if not self.cut_off:
            return True
        return self.likeness is not None and are_alike(self.likeness, likeness(scene, sighting))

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
        if settings.eyes:
            eyes = sighting.readings.get(EYES)
            self.gaze.update(eyes, sighting.orientation, now, settings.smoothing)
        if self.hidden_by or self.out_of_view_at:
            self.velocity = ZERO
        elif seconds > 0:
            # Distance is too noisy to extrapolate, so only motion across the view counts.
            level = rotations.scale(sighting.direction, math.hypot(*self.centre))
            velocity = rotations.scale(rotations.add(level, self.centre, -1.0), 1 / seconds)
            share = share_of_new(VELOCITY_CUTOFF, seconds)
            self.velocity = rotations.lerp(self.velocity, velocity, share)
        self.centre, self.roll, self.view = sighting.centre, sighting.roll, sighting.view
        self.facing, self.doubtful = sighting.facing, doubtful(sighting)
        self.seen_at = now
        self._end_absence(sighting)

    def move(self, motion: Transform, usual_eye_span: float) -> None:
        """`motion` takes points from the camera's last frame into its present one, in metres."""
        eye_span = self.eye_span or usual_eye_span
        moved = motion.apply(rotations.scale(self.centre, eye_span))
        self.centre = rotations.scale(moved, 1 / eye_span)
        self.velocity = rotations.rotate(motion.rotation, self.velocity)
        turned = rotations.multiply(motion.rotation, self.view.rotation)
        self.view = self.view._replace(rotation=turned)
        self.gaze.move(motion.rotation)
        if self.hidden_by:
            self.hidden_by = rotations.rotate(motion.rotation, self.hidden_by)
        if self._smoother:
            self._smoother.move(motion)
