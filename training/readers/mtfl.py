"""MTFL (Zhang, Luo, Loy and Tang): training.txt and testing.txt, with five landmarks a face."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from headpose_ros import HeadPoseError
from training.packs.pack import Photo
from training.readers.common import box_around, face_photo, split_by_name
from training.runtime import read_photo

# Named by the image's side.
_CLASSES = {"1": "left_profile", "2": "left", "3": "front", "4": "right", "5": "right_profile"}
# From the eyes to the mouth. Unlike the distance between the eyes, it holds in profile.
_MOUTH_SPANS = 1.08


def read_mtfl(root: Path) -> Iterator[Photo]:
    for listing in (*root.rglob("training.txt"), *root.rglob("testing.txt")):
        for number, line in enumerate(listing.read_text().splitlines(), 1):
            if not line.strip():
                continue
            name, *fields = line.replace("\\", "/").split()
            try:
                points = np.array(fields[:10], float).reshape(2, 5).T - 1
                coarse = _CLASSES[fields[13]]
            except (ValueError, LookupError):
                raise HeadPoseError(
                    f"{listing}, line {number} is not MTFL's. Unzip it again."
                ) from None
            eyes, mouth = points[:2].mean(axis=0), points[3:].mean(axis=0)
            span = max(
                np.linalg.norm(eyes - mouth) / _MOUTH_SPANS, np.linalg.norm(points[0] - points[1])
            )
            # The middle of the face lies behind the nose.
            centre = 0.6 * eyes + 0.4 * mouth
            centre[0] -= 0.7 * (points[2, 0] - centre[0])
            row = {
                "coarse": coarse,
                "split": "test" if listing.stem == "testing" else split_by_name(name, 20),
            }
            image = read_photo(listing.parent / name).bgr
            yield face_photo(name, image, box_around(centre, float(span)), None, row)
