"""A video's regular search for new faces. It passes over what it has already seen."""

from __future__ import annotations

import math
from typing import NamedTuple

from headpose_ros.detection.search import Proposal, Search, most_promising
from headpose_ros.detection.sighting import Sighting, face_box, newcomers
from headpose_ros.geometry import rotations
from headpose_ros.imaging.view import Scene
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.changes import Changes

# A place that was no face is not checked again for this long, unless it looks more like one.
REJECTION_SECONDS = 2.0
REJECTION_MARGIN = 0.4
# Curls, beards and ears give faint boxes that move with their head, so no rejection holds them.
# They are under this logit, this near a head's middle, and narrower than this; both in its spans.
FAINT_LOGIT, HAIR_REACH, WIDEST_PART = 1.0, 3.0, 1.3


class _Rejection(NamedTuple):
    proposal: Proposal
    until: float

    def rules_out(self, proposal: Proposal) -> bool:
        old, new = self.proposal.view, proposal.view
        return (
            proposal.logit < self.proposal.logit + REJECTION_MARGIN
            and 0.6 < new.side / old.side < 1.7
            and rotations.angle_between(new.direction, old.direction)
            < 0.3 * max(new.side, old.side)
        )


class RoutineSearch:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._rejections: list[_Rejection] = []
        self._changes = Changes()
        self._parts_checked_at = -math.inf

    def find(
        self,
        scene: Scene,
        settings: TrackerSettings,
        known: list[Sighting],
        now: float,
        is_anyone_hidden: bool,
    ) -> list[Sighting]:
        """Heads other than `known`."""
        search = self._search
        shrunk = search.detector.shrunk(scene.frame, settings.min_face_size)
        taken = [face_box(sighting, scene.camera, settings.sideways) for sighting in known]
        region = self._changes.region(shrunk, taken, now)
        if region is None:
            return []
        self._rejections = [place for place in self._rejections if place.until > now]
        boxes = search.detect(shrunk, settings, search.fit.routine_face_logit, region)
        fresh = [
            proposal
            for proposal in search.propose(scene, boxes, known)
            if not any(place.rules_out(proposal) for place in self._rejections)
        ]
        if not is_anyone_hidden:
            fresh = self._without_parts(scene, fresh, known, now)
        proposals = most_promising(fresh, settings, known)
        heads = search.confirm(scene, settings, proposals)
        self._rejections += [
            _Rejection(proposal, now + REJECTION_SECONDS)
            for proposal in proposals
            if proposal.logit < 0 and proposal not in heads
        ]
        return newcomers(list(heads.values()), known)

    def _without_parts(
        self, scene: Scene, proposals: list[Proposal], known: list[Sighting], now: float
    ) -> list[Proposal]:
        """What seems part of a known head gets one look now and then, in case it is a far face."""
        parts = [proposal for proposal in proposals if _seems_part_of(proposal, known)]
        kept = [proposal for proposal in proposals if proposal not in parts]
        if parts and now - self._parts_checked_at > REJECTION_SECONDS:
            self._parts_checked_at = now
            looks = self._search.pose.look(scene, [part.view for part in parts])
            kept += [part for part, look in zip(parts, looks) if look.face_logit > 0]
        return kept


def _seems_part_of(proposal: Proposal, heads: list[Sighting]) -> bool:
    direction = proposal.view.direction
    return proposal.logit < FAINT_LOGIT and any(
        proposal.view.side * head.distance < WIDEST_PART
        and math.dist(direction, head.direction) * head.distance < HAIR_REACH
        for head in heads
    )
