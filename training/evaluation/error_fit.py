"""Measures a pose or head network's errors against true labels, for the covariance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from headpose_ros import HeadPoseError
from training.evaluation.hardships import Face
from training.evaluation.pose import long_lens
from training.runtime import (
    FRONTAL,
    IDENTITY,
    KEEP_LOGIT,
    SETTLED,
    ErrorFit,
    PoseEstimator,
    Scene,
    aim_at_box,
    as_frame,
)

FEWEST = 100
# Errors have heavier tails than a Gaussian, so the region that holds this share is matched.
SHARE = 0.9


class Miss(NamedTuple):
    # About each axis, in the deviations that the network states.
    rotation: np.ndarray
    # In eye spans.
    eye_point: np.ndarray
    log_size: float


def misses(network: PoseEstimator, faces: Iterable[Face]) -> Iterator[Miss]:
    """Each head is read as a track reads it: one settled look."""
    for face in faces:
        camera = long_lens(face.image)
        view = aim_at_box(tuple(face.box), network.framing.box_sides, camera, IDENTITY)
        (seen,) = network.settle(Scene(as_frame(face.image), camera), [view], SETTLED)
        if seen.face_logit > KEEP_LOGIT:
            truth = Rotation.from_matrix(face.turn) * Rotation.from_quat(FRONTAL)
            residue = (Rotation.from_quat(seen.orientation) * truth.inv()).as_rotvec()
            stated = np.array(seen.deviation) / network.errors.rotation_factor
            yield Miss(
                rotation=Rotation.from_quat(seen.view.rotation).inv().apply(residue) / stated,
                eye_point=(camera.project(*seen.eye) - face.eyes[:2]) / face.eyes[2],
                log_size=np.log(camera.fx / seen.eye[2] / face.eyes[2]),
            )


def fit(found: list[Miss]) -> ErrorFit:
    if len(found) < FEWEST:
        raise HeadPoseError(
            f"The network read {len(found)} heads that have true labels, and the fit needs "
            f"{FEWEST}. Give more: `python -m training render faces --split val` makes them."
        )
    rotation, eye_point, size = (np.reshape(rows, (len(found), -1)) for rows in zip(*found))
    return ErrorFit(
        rotation_factor=_deviation(rotation), eye_point=_deviation(eye_point), size=_deviation(size)
    )


def _deviation(errors: np.ndarray) -> float:
    reach = np.quantile(np.square(errors).sum(axis=1), SHARE)
    return round(float(np.sqrt(reach / chi2.ppf(SHARE, errors.shape[1]))), 3)
