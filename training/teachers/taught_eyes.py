"""Adds model-labelled gaze and lids to a pack of real faces."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import torch

from training.angles import turns_from_angles
from training.packs.labels import ANGLES, GAZE, QUATERNION, Labels
from training.packs.pack import Pack, Photo
from training.teachers.eyes import EyeReading, EyeTeachers

# Downcast and narrow eyes score up to here. Above it, the teacher cannot tell them from shut ones.
MOST_OPEN_BLINK = 0.5
# The teachers lose their hold on faces that are turned further.
MOST_FACING = math.radians(50)
# These were fitted on faces that look into the lens, whose true gaze is known. OpenVINO answers
# with a share of the nose's x and y, and a little too high.
NOSE_SHARES, OPENVINO_OFFSETS = np.array([0.06, 0.33]), np.array([0.0, -0.03])
# MediaPipe's score for level eyes, its rise for each radian, and its weight in the gaze's y.
LEVEL_SCORE, SCORE_A_RADIAN, MEDIAPIPE_WEIGHT = 0.09, 1.15, 0.35


def faces_with_eyes(faces: Pack, teachers: EyeTeachers, known: Labels | None) -> Iterator[Photo]:
    """The same pictures and rows. What `known` says of a face is kept, and no teacher is asked."""
    known_rows = {}
    if known:
        known_rows = {
            name: known.row(rows[0], among=known.columns) for name, rows in known.by_file().items()
        }
    for image, labels in faces.photos(None, 3):
        kept = [name for name in labels.columns if name not in QUATERNION]
        rows = [labels.row(index, among=kept) for index in range(len(labels))]
        name = rows[0]["file"]
        if name in known_rows:
            rows[0] |= known_rows[name]
        elif len(rows) == 1 and "eyes_open" not in rows[0] and (reading := teachers.read(image)):
            turn = turns_from_angles(torch.from_numpy(labels.numbers(*ANGLES))).numpy()[0]
            rows[0] |= eye_labels(reading, nose=-turn[:, 2])
        yield name, faces.read(name), rows


def eye_labels(reading: EyeReading, nose: np.ndarray) -> dict:
    if reading.blink > MOST_OPEN_BLINK:
        return {"eyes_visible": 1}
    row: dict = {"eyes_visible": 1, "eyes_open": 1}
    x, y = (reading.gaze[:2] - OPENVINO_OFFSETS - NOSE_SHARES * nose[:2]) / (1 - NOSE_SHARES)
    by_lids = nose[1] + (reading.downcast - LEVEL_SCORE) / SCORE_A_RADIAN
    y += MEDIAPIPE_WEIGHT * (by_lids - y)
    if -nose[2] > math.cos(MOST_FACING) and math.hypot(x, y) < 0.95:
        gaze = x, y, -math.sqrt(1 - x * x - y * y)
        row |= {name: f"{value:.4f}" for name, value in zip(GAZE, gaze)}
    return row
