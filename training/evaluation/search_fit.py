"""Measures how a pose model and a detector work together, on photos with boxed faces."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from headpose_ros import Camera, HeadPoseError, HeadTracker
from training.evaluation.detection import facing_of, judge, wanted_faces
from training.packs.labels import Labels
from training.packs.pack import Pack
from training.runtime import (
    BACK_DEGREES,
    LEAST_NEW_FACING,
    SETTLED,
    Proposal,
    Scene,
    Search,
    SearchFit,
    Sighting,
    as_frame,
    distinct,
    face_box,
)

FEWEST_OF_EACH_KIND = 30
# The percentage of true heads that a shortcut must let through: in a photo, and in one of a
# video's routine searches.
THOROUGH, ROUTINE = 99.9, 99.0
# Each box at first sight, settled, and looked at closely.
Stages = tuple[list[Sighting], list[Sighting], list[Sighting]]


class Candidate(NamedTuple):
    """One of the detector's boxes, followed to the end with no shortcut."""

    box_logit: float
    # The pose network's face logit at each stage.
    first: float
    settled: float
    close: float
    is_face: bool


def _face_stages(search: Search, scene: Scene, proposals: list[Proposal]) -> Stages:
    pose, views = search.pose, [proposal.view for proposal in proposals]
    first, settled = pose.look(scene, views), pose.settle(scene, views, SETTLED)
    if not pose.tracks:
        return first, settled, settled
    views = [pose.view_of(sighting.centre, sighting.roll, scene.mount) for sighting in settled]
    return first, settled, pose.look_closely(scene, views)


def _head_stages(search: Search, scene: Scene, proposals: list[Proposal]) -> Stages:
    sides, views = search.sides, list(map(search.skull_view, proposals))
    settled = sides.settle(scene, views, SETTLED)
    return sides.head.look(scene, views), settled, sides.look_closely(scene, settled)


def _candidates(
    tracker: HeadTracker, image: np.ndarray, rows: Labels, whole_heads: bool
) -> Iterator[Candidate]:
    search = tracker.search
    truth, wanted, face_size = wanted_faces(image, rows, tracker.settings.min_face_size)
    if not whole_heads:
        wanted &= ~(facing_of(rows) > BACK_DEGREES)
    scene = Scene(as_frame(image), Camera.from_fov(image.shape[1], image.shape[0]))
    found = search.detector.detect(search.detector.shrunk(scene.frame, face_size))
    proposals = search.propose(scene, found, [])
    first, settled, close = (_head_stages if whole_heads else _face_stages)(
        search, scene, proposals
    )
    # Of several boxes on one head, the detector's surest stands for it.
    ranked = [s._replace(detector_evidence=p.logit) for s, p in zip(close, proposals)]
    kept = [ranked.index(sighting) for sighting in distinct(ranked, [])]
    boxes = [np.array(face_box(close[index], scene.camera, False)) for index in kept]
    for index, is_face in zip(kept, judge(boxes, truth, wanted)):
        # The head network is only asked to find what is turned away.
        if is_face is not None and (not whole_heads or close[index].facing > LEAST_NEW_FACING):
            yield Candidate(
                box_logit=proposals[index].logit,
                first=first[index].face_logit,
                settled=settled[index].face_logit,
                close=close[index].face_logit,
                is_face=is_face,
            )


def candidates_in(
    tracker: HeadTracker, pack: Pack, labels: Labels, whole_heads: bool
) -> Iterator[Candidate]:
    for image, rows in pack.photos(None, 3, labels):
        yield from _candidates(tracker, image, rows, whole_heads)


def fit(candidates: list[Candidate], least_evidence: float) -> SearchFit:
    """Logistic regression, with the pose network's own logit taken as it is."""
    faces = sum(candidate.is_face for candidate in candidates)
    if min(faces, len(candidates) - faces) < FEWEST_OF_EACH_KIND:
        raise HeadPoseError(
            f"The detector boxed {faces} faces and {len(candidates) - faces} other things, and "
            f"the fit needs {FEWEST_OF_EACH_KIND} of each. Give more photos."
        )
    box_logit, first, settled, close, is_face = map(np.array, zip(*candidates))

    def loss(line: np.ndarray) -> float:
        evidence = close + np.polyval(line, box_logit)
        return np.logaddexp(0, np.where(is_face, -evidence, evidence)).mean()

    weight, offset = minimize(loss, [1.0, 0.0], bounds=[(0.05, 20), (-20, 20)]).x
    detector_evidence = weight * box_logit + offset
    heads = is_face & (close + detector_evidence > least_evidence)
    if not heads.any():
        raise HeadPoseError("These models are sure of no face in these photos. Train them further.")

    def allowance(face_logits: np.ndarray | float, percentage: float) -> float:
        """What that share of the heads still needed, at a stage where they had these logits."""
        shortfalls = least_evidence - detector_evidence - face_logits
        return round(max(float(np.percentile(shortfalls[heads], percentage)), 0.0), 2)

    return SearchFit(
        detector_weight=round(float(weight), 2),
        offset=round(float(offset), 2),
        best_face_logit=allowance(0.0, THOROUGH),
        routine_face_logit=allowance(0.0, ROUTINE),
        settling_gain=allowance(first, THOROUGH),
        close_look_gain=allowance(settled, THOROUGH),
    )
