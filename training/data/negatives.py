"""Places that hold no well-framed face: backgrounds, near misses and a detector's false hits."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.perception.detector import make_detector
from headpose_ros.perception.frame import as_frame
from headpose_ros.perception.framing import Framing
from training.data.pack import Pack
from training.data.patches import Patches, box_places

BACKGROUNDS_A_PHOTO = 3
NEAR_MISSES_A_PHOTO = 3
FALSE_HITS_A_PHOTO = 10
# Smaller places may be faces that the photo's labels left out.
SMALLEST_SIDE = 18
# The detector sees each photo at these settings of `min_face_size`, and down to this logit.
MINING_FACE_SIZES = (1 / 16, 1 / 27)
MINING_EVIDENCE = -1.6


def _clear_of(faces: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Those places (x, y, side) that are far from every face, in position or in size."""
    apart = np.linalg.norm(places[:, None, :2] - faces[:, :2], axis=2)
    zoom = places[:, None, 2] / faces[:, 2]
    near = (apart < 0.6 * np.maximum(places[:, None, 2], faces[:, 2])) & (zoom > 0.4) & (zoom < 2.8)
    return places[~near.any(axis=1) & (places[:, 2] >= SMALLEST_SIDE)]


def add_negatives(
    patches: Patches, pack: Pack, framing: Framing, channels: int, detector_path: Path | None
) -> None:
    detector = make_detector(CpuNetwork(detector_path)) if detector_path else None
    random = np.random.default_rng(0)
    for image, labels in pack.photos("train", channels):
        faces = box_places(labels, framing)
        faces = faces[~np.isnan(faces[:, 0])]
        height, width = image.shape[:2]
        places = random.random((BACKGROUNDS_A_PHOTO, 3)) * [width, height, 1]
        places[:, 2] = 28 * (min(width, height) / 28) ** places[:, 2]
        if len(faces):
            misses = random.choice(faces, NEAR_MISSES_A_PHOTO, p=faces[:, 2] / faces[:, 2].sum())
            misses[:, :2] += random.normal(0, 0.7, (len(misses), 2)) * misses[:, 2:]
            misses[:, 2] *= random.lognormal(0, 0.6, len(misses))
            inside = (misses[:, :2] > 0).all(axis=1) & (misses[:, :2] < [width, height]).all(axis=1)
            places = np.r_[places, misses[inside]]
        places = _clear_of(faces, places)
        if detector:
            frame = as_frame(image)
            found = [detector.detect(frame, size, 0, MINING_EVIDENCE) for size in MINING_FACE_SIZES]
            boxes = np.concatenate(found)
            boxes = boxes[np.argsort(-boxes[:, 4])]
            sides = (boxes[:, 2:4] - boxes[:, :2]).max(axis=1, initial=0) * framing.box_sides
            hits = _clear_of(faces, np.c_[(boxes[:, :2] + boxes[:, 2:4]) / 2, sides])
            places = np.r_[places, hits[:FALSE_HITS_A_PHOTO]]
        for place in places:
            patches.add(image, *place)
