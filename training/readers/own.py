"""Model-labels a user's own photos, videos and bags."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from headpose_ros import Camera, Head, HeadTracker
from training.evaluation.pose import turn_of
from training.packs.labels import BOX
from training.packs.pack import Photo
from training.readers.common import (
    against_sight,
    encoded,
    eyes_of,
    face_photo,
    scene_rows,
    split_by_name,
)
from training.runtime import find_recordings

# Frames that are close in time look alike, so whole stretches are held out.
SPLIT_SECONDS = 10


def _face(
    name: str, image: np.ndarray, head: Head, camera: Camera, span: float, split: str
) -> Photo:
    row = against_sight(turn_of(head), head.position)
    row["teacher_sigma"] = math.degrees(math.sqrt(np.trace(head.covariance[3:, 3:])))
    row |= {"pose_label": "model", "split": split}
    return face_photo(name, image, np.array(head.box), eyes_of(head, camera, span), row)


def label_recordings(
    tracker: HeadTracker, inputs: Iterable[Path], every: float, scenes: bool
) -> Iterator[Photo]:
    for number, recording in enumerate(find_recordings(inputs)):
        last = -math.inf
        for shot in recording.shots():
            if 0 <= shot.stamp - last < every:
                continue
            last, camera = shot.stamp, tracker.camera_for(shot.frame, shot.camera)
            heads = tracker.estimate(shot.frame, shot.camera)
            stem = f"{number}-{recording.path.stem}"
            split = split_by_name(f"{stem} {shot.stamp // SPLIT_SECONDS}", 10)
            if scenes:
                rows = scene_rows([dict(zip(BOX, head.box)) for head in heads], split)
                yield f"{stem}-{shot.number}.jpg", encoded(shot.frame.bgr), rows
                continue
            for head in heads:
                name = f"{stem}-{shot.number}-{head.id}.jpg"
                yield _face(name, shot.frame.bgr, head, camera, tracker.settings.eye_span, split)
