"""Hard Hat Workers, as Roboflow exports it for YOLO: scenes with heads from any side."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from headpose_ros import HeadPoseError
from training.packs.labels import BOX
from training.packs.pack import Photo
from training.readers.common import encoded, face_box_in, scene_rows
from training.runtime import read_photo

SPLIT_OF_FOLDER = {"train": "train", "valid": "val", "test": "test"}
# The width of a whole head's box over its height.
HEAD_ASPECT = 0.85
# Its boxes are loose, and take in the helmet. In eye spans, as measured against the faces in them:
# a box's height, and how far the face's middle lies under the box's.
BOX_SPANS, FACE_BELOW = 5.2, 0.57


def read_hard_hat(root: Path) -> Iterator[Photo]:
    """Each head gets the box that its face would have, as in every other pack of scenes."""
    for folder, split in SPLIT_OF_FOLDER.items():
        # The training folder has three altered copies of each photo.
        paths = sorted((root / folder / "images").glob("*.jpg"))
        for name, path in {path.name.split(".")[0]: path for path in paths}.items():
            heads = _heads(root / folder / "labels" / f"{path.stem}.txt")
            image = _unstretched(read_photo(path).bgr, heads)
            centres, sizes = np.hsplit(heads * np.tile(image.shape[1::-1], 2), 2)
            boxes = np.c_[centres - sizes / 2, centres + sizes / 2] - 0.5
            rows = [
                dict(zip(BOX, face_box_in(box, BOX_SPANS, FACE_BELOW).tolist())) for box in boxes
            ]
            yield f"{split}-{name}.jpg", encoded(image), scene_rows(rows, split)


def _heads(path: Path) -> np.ndarray:
    """Rows of centre x, centre y, width and height, as shares of the photo."""
    try:
        rows = np.array(path.read_text().split(), float).reshape(-1, 5)[:, 1:]
    except (OSError, ValueError):
        raise HeadPoseError(
            f"{path} is not a YOLO label file. Mend it, or remove its photo."
        ) from None
    return rows[(rows[:, 2:] > 0).all(axis=1)]


def _unstretched(image: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """The export made every photo square. The shape of its heads tells what it was before."""
    if not len(heads):
        return image
    height, width = image.shape[:2]
    aspect = float(np.median(heads[:, 2] / heads[:, 3])) * width / height
    return cv2.resize(image, (round(width * min(max(HEAD_ASPECT / aspect, 0.7), 1.7)), height))
