"""Turns the detector's boxes into heads. The pose network has the last word on each."""

from __future__ import annotations

import math
from typing import NamedTuple

from headpose_ros.detection.changes import Changes
from headpose_ros.detection.detector import LEAST_EVIDENCE, Detection, Detector
from headpose_ros.detection.pose import PoseEstimator, Sighting
from headpose_ros.geometry import rotations
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Vector
from headpose_ros.imaging.frame import Frame
from headpose_ros.imaging.view import View, aim_at_box
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.placement import face_box

# A new face's crop is settled when it is within this many sides of the ideal one.
SETTLED = 0.06
# A new head's logit is the pose network's plus the detector's, weighed as fitted on validation
# photos. With a pose model that cannot say "no face", the detector's stands alone.
_FUSION, _LONE_FUSION = (1.3, -2.25), (2.1, -0.6)
# No look is taken that could hardly end in a head. These are the pose network's best logit for a
# box that the detector doubts, and the most that settling and a close look add to one.
BEST_EVIDENCE, SETTLING_GAIN, CLOSE_LOOK_GAIN = 5.25, 5.0, 2.0
# A video's routine searches come several times a second, so each can expect less of a doubt.
ROUTINE_EVIDENCE = 4.5
# A place that was no face is not checked again for this long, unless it looks more like one.
REJECTION_SECONDS = 2.0
REJECTION_MARGIN = 0.4
# Boxes checked beyond `max_faces`, since some of them will be no face.
SPARE_BOXES = 8


class _Rejection(NamedTuple):
    view: View
    evidence: float
    until: float


def _same_place(a: View, b: View) -> bool:
    near = rotations.angle_between(a.direction, b.direction) < 0.3 * max(a.side, b.side)
    return near and 0.6 < a.side / b.side < 1.7


def is_visible(sighting: Sighting, camera: Camera) -> bool:
    """The edge's repeated pixels can look like a face, so part of the head must be inside."""
    u, v = camera.project(*sighting.centre)
    margin = 0.5 * camera.fx / sighting.distance
    return -margin < u < camera.width + margin and -margin < v < camera.height + margin


def distinct(sightings: list[Sighting], known: list[Sighting]) -> list[Sighting]:
    """Drops each sighting that shows the same head as a known or a surer one."""
    kept = list(known)
    for sighting in sorted(sightings, key=lambda sighting: -sighting.evidence):
        if not any(map(sighting.overlaps, kept)):
            kept.append(sighting)
    return kept[len(known) :]


class Finder:
    def __init__(self, detector: Detector, pose: PoseEstimator) -> None:
        self.detector, self.pose = detector, pose
        self.forget()

    def forget(self) -> None:
        self._rejections: list[_Rejection] = []
        self._changes = Changes()

    def _boxes(
        self,
        frame: Frame,
        camera: Camera,
        settings: TrackerSettings,
        known: list[Sighting],
        now: float | None,
    ) -> list[Detection]:
        shrunk, region = self.detector.shrunk(frame, settings.min_face_size), None
        if now is not None:
            heads = [face_box(sighting, camera, settings.sideways) for sighting in known]
            region = self._changes.region(shrunk, heads, now)
            if region is None:
                return []
        weight, offset = _FUSION
        best = BEST_EVIDENCE if now is None and self.pose.tracks else ROUTINE_EVIDENCE
        least = min(max((settings.least_evidence - offset - best) / weight, LEAST_EVIDENCE), 0.0)
        return self.detector.detect(shrunk, settings.rotation // 90, least, region)

    def find(
        self,
        frame: Frame,
        camera: Camera,
        settings: TrackerSettings,
        known: list[Sighting],
        now: float | None = None,
    ) -> list[Sighting]:
        """Heads other than `known`.

        With `now` it draws on earlier frames, and passes over what was rejected or has not changed.
        """
        if now is not None:
            self._rejections = [place for place in self._rejections if place.until > now]
        rejections = [] if now is None else self._rejections
        proposals = []
        for *box, evidence in self._boxes(frame, camera, settings, known, now):
            direction = rotations.unit(camera.ray((box[0] + box[2]) / 2, (box[1] + box[3]) / 2))
            if any(_covers(sighting, direction) for sighting in known):
                continue
            view = aim_at_box(box, self.pose.framing.box_sides, camera, settings.mount)
            if not any(
                evidence < place.evidence + REJECTION_MARGIN and _same_place(view, place.view)
                for place in rejections
            ):
                proposals.append((view, evidence))
        # In a crowd the nearest faces come first, but never a large doubt before a sure face.
        proposals.sort(key=lambda proposal: (proposal[1] < 0, -proposal[0].side))
        del proposals[max(settings.max_faces - len(known), 0) + SPARE_BOXES :]

        found = {
            index: sighting
            for index, sighting in self._checked(frame, camera, settings, proposals).items()
            if sighting.evidence > settings.least_evidence and is_visible(sighting, camera)
        }
        if now is not None:
            self._rejections += [
                _Rejection(view, evidence, now + REJECTION_SECONDS)
                for index, (view, evidence) in enumerate(proposals)
                if evidence < 0 and index not in found
            ]
        return distinct(list(found.values()), known)

    def _checked(
        self,
        frame: Frame,
        camera: Camera,
        settings: TrackerSettings,
        proposals: list[tuple[View, float]],
    ) -> dict[int, Sighting]:
        """The proposals that have a chance, by their index: settled, then looked at closely."""
        pose, mount = self.pose, settings.mount
        weight, offset = _FUSION if pose.tracks else _LONE_FUSION
        priors = [weight * evidence + offset for _, evidence in proposals]
        floors = [settings.least_evidence - prior - SETTLING_GAIN for prior in priors]
        views = [view for view, _ in proposals]
        sightings = pose.settle(frame, camera, views, mount, SETTLED, floors)
        for prior, sighting in zip(priors, sightings):
            sighting.evidence += prior
        if not pose.tracks:
            return dict(enumerate(sightings))

        # Two boxes often settle on one head, and a close look is dear.
        least = settings.least_evidence - CLOSE_LOOK_GAIN
        hopeful = distinct([sighting for sighting in sightings if sighting.evidence > least], [])
        views = [pose.view_of(sighting.centre, sighting.roll, mount) for sighting in hopeful]
        close = dict(zip(map(sightings.index, hopeful), pose.look_closely(frame, camera, views)))
        for index, sighting in close.items():
            sighting.evidence += priors[index]
        return close


def _covers(sighting: Sighting, direction: Vector) -> bool:
    return math.dist(sighting.direction, direction) * sighting.distance < 1
