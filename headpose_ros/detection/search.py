"""Turns the detector's boxes into sightings. The pose networks have the last word on each."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from headpose_ros.detection.detector import LEAST_LOGIT, Detection, Detector
from headpose_ros.detection.pose import PoseEstimator
from headpose_ros.detection.sides import Sides, doubtful, joined
from headpose_ros.detection.sighting import Sighting, distinct, newcomers
from headpose_ros.geometry import rotations
from headpose_ros.imaging.frame import Bounds, Patch
from headpose_ros.imaging.view import Scene, View, aim_at_box
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.support.stopwatch import Stopwatch

# A new face's crop is settled when it is within this many sides of the ideal one.
SETTLED = 0.06
# Boxes checked beyond `max_faces`, since some of them will be no face.
SPARE_BOXES = 8
# A head with no face starts a track only if it is turned this far from the camera.
LEAST_NEW_FACING = math.radians(80)
# Two looks at a new head with no face agree if they differ by less than this.
MOST_WAVER = math.radians(30)


@dataclass(frozen=True)
class SearchFit:
    """How a pose model and a detector work together. `python -m training fit` measures it.

    The last four spare looks that could hardly end in a head. They are 0 for a pose model that
    cannot say "no face".
    """

    # A box's evidence is its logit times the weight, plus the offset.
    detector_weight: float
    offset: float
    # The most that the pose network says for a box that the detector doubts.
    best_face_logit: float = 0.0
    # A video's routine searches come several times a second, so each can expect less than that.
    routine_face_logit: float = 0.0
    # The most that settling, and then a close look, add to a face logit.
    settling_gain: float = 0.0
    close_look_gain: float = 0.0

    def evidence(self, box_logit: float) -> float:
        return self.detector_weight * box_logit + self.offset


class Proposal(NamedTuple):
    """A box of the detector's, as the view that would frame a face in it."""

    view: View
    logit: float


class Search:
    """Remembers nothing from one frame to the next."""

    def __init__(
        self, detector: Detector, pose: PoseEstimator, sides: Sides, stopwatch: Stopwatch
    ) -> None:
        self.detector, self.pose, self.sides, self._stopwatch = detector, pose, sides, stopwatch
        self.head_fit = SearchFit(**sides.head.network.model.info["search"])
        self.fit = SearchFit(**pose.network.model.info["search"])

    def find(
        self, scene: Scene, settings: TrackerSettings, known: list[Sighting]
    ) -> list[Sighting]:
        """Every head in the frame other than `known`."""
        shrunk = self.detector.shrunk(scene.frame, settings.min_face_size)
        boxes = self.detect(shrunk, settings, self.fit.best_face_logit)
        proposals = most_promising(self.propose(scene, boxes, known), settings, known)
        return newcomers(list(self.confirm(scene, settings, proposals).values()), known)

    def detect(
        self,
        shrunk: Patch,
        settings: TrackerSettings,
        expected_face_logit: float,
        region: Bounds | None = None,
    ) -> list[Detection]:
        """The boxes that would be heads if the pose network said `expected_face_logit` of them."""
        needed = settings.least_evidence - self.fit.offset - expected_face_logit
        least_logit = min(max(needed / self.fit.detector_weight, LEAST_LOGIT), 0.0)
        quarter_turns = settings.rotation // 90
        return self._stopwatch.time(
            "detection", self.detector.detect, shrunk, quarter_turns, least_logit, region
        )

    def propose(
        self, scene: Scene, found: list[Detection], known: list[Sighting]
    ) -> list[Proposal]:
        proposals = []
        for box, logit in found:
            x0, y0, x1, y1 = box
            direction = rotations.unit(scene.camera.ray((x0 + x1) / 2, (y0 + y1) / 2))
            if not any(sighting.covers(direction) for sighting in known):
                view = aim_at_box(box, self.pose.framing.box_sides, scene.camera, scene.mount)
                proposals.append(Proposal(view, logit))
        return proposals

    def confirm(
        self, scene: Scene, settings: TrackerSettings, proposals: list[Proposal]
    ) -> dict[Proposal, Sighting]:
        """The proposals that are heads, from any side."""
        faces = self._faces(scene, settings, proposals)
        unsure = {proposal: face for proposal, face in faces.items() if doubtful(face)}
        for proposal, head in self._whole_heads(scene, unsure).items():
            face = faces[proposal]
            # That it is a head is settled, so the surer network says from which side.
            if head.face_logit > face.face_logit:
                evidence = max(head.evidence, face.evidence)
                faces[proposal] = joined(face, _with_evidence(head, evidence))
        rest = [
            proposal
            for proposal in proposals
            if proposal not in faces
            and not any(face.covers(proposal.view.direction) for face in faces.values())
        ]
        return faces | self._faceless(scene, settings, rest, list(faces.values()))

    def skull_view(self, proposal: Proposal) -> View:
        zoom = self.sides.head.framing.box_sides / self.pose.framing.box_sides
        return proposal.view._replace(side=proposal.view.side * zoom)

    def _whole_heads(
        self, scene: Scene, seen: dict[Proposal, Sighting]
    ) -> dict[Proposal, Sighting]:
        """The head network's close look at each."""
        return {
            proposal: head._replace(detector_evidence=self.head_fit.evidence(proposal.logit))
            for proposal, head in zip(seen, self.sides.look_closely(scene, list(seen.values())))
        }

    def _faceless(
        self,
        scene: Scene,
        settings: TrackerSettings,
        proposals: list[Proposal],
        faces: list[Sighting],
    ) -> dict[Proposal, Sighting]:
        """The proposals that are heads which are turned away."""
        fit, least = self.head_fit, settings.least_evidence
        hopeful = [p for p in proposals if fit.evidence(p.logit) + fit.best_face_logit > least]
        settled = self.sides.settle(scene, list(map(self.skull_view, hopeful)), SETTLED)
        likely = {
            proposal: head
            for proposal, head in zip(hopeful, settled)
            if head.face_logit + fit.evidence(proposal.logit) > least - fit.close_look_gain
        }
        close = self._whole_heads(scene, likely)
        sure = {proposal: head for proposal, head in close.items() if head.evidence > least}
        return {
            proposal: head
            for proposal, head in self._steady(scene, sure).items()
            if head.facing > LEAST_NEW_FACING
            and head.is_visible(scene.camera)
            and not any(map(head.overlaps, faces))
        }

    def _steady(self, scene: Scene, heads: dict[Proposal, Sighting]) -> dict[Proposal, Sighting]:
        """Those on whose pose two looks in a row agree. A nape can pass for a bowed face."""
        steady, last = {}, dict(heads)
        for _ in range(2):
            for proposal, again in self._whole_heads(scene, last).items():
                change = rotations.difference(last.pop(proposal).orientation, again.orientation)
                if math.hypot(*change) < MOST_WAVER:
                    steady[proposal] = _with_evidence(again, heads[proposal].evidence)
                else:
                    last[proposal] = again
        return steady

    def _faces(
        self, scene: Scene, settings: TrackerSettings, proposals: list[Proposal]
    ) -> dict[Proposal, Sighting]:
        """The proposals that are faces: each is settled, then looked at closely."""
        fit, least = self.fit, settings.least_evidence
        evidences = [fit.evidence(proposal.logit) for proposal in proposals]
        floors = [least - evidence - fit.settling_gain for evidence in evidences]
        settled = self.pose.settle(scene, [view for view, _ in proposals], SETTLED, floors)
        sightings = {
            proposal: sighting._replace(detector_evidence=evidence)
            for proposal, sighting, evidence in zip(proposals, settled, evidences)
            if sighting.face_logit + evidence > least - fit.close_look_gain
        }
        if self.pose.tracks:
            sightings = self._looked_at_closely(scene, sightings)
        return {
            proposal: sighting
            for proposal, sighting in sightings.items()
            if sighting.evidence > least and sighting.is_visible(scene.camera)
        }

    def _looked_at_closely(
        self, scene: Scene, settled: dict[Proposal, Sighting]
    ) -> dict[Proposal, Sighting]:
        # Two boxes often settle on one head, and a close look is dear.
        heads = distinct(list(settled.values()), [])
        hopeful = {proposal: head for proposal, head in settled.items() if head in heads}
        views = [self.pose.view_of(s.centre, s.roll, scene.mount) for s in hopeful.values()]
        return {
            proposal: close._replace(detector_evidence=hopeful[proposal].detector_evidence)
            for proposal, close in zip(hopeful, self.pose.look_closely(scene, views))
        }


def _with_evidence(sighting: Sighting, evidence: float) -> Sighting:
    return sighting._replace(detector_evidence=evidence - sighting.face_logit)


def most_promising(
    proposals: list[Proposal], settings: TrackerSettings, known: list[Sighting]
) -> list[Proposal]:
    """In a crowd the nearest faces come first, but never a large doubt before a sure face."""
    ranked = sorted(proposals, key=lambda proposal: (proposal.logit < 0, -proposal.view.side))
    return ranked[: max(settings.max_faces - len(known), 0) + SPARE_BOXES]
