"""BIWI (Fanelli et al.): numbered folders of frames and poses, each with its rgb.cal.

The set has no boxes or eye points. As in the papers, a detector finds the face, and frames where
it does not are left out. So boxes and eye points are model-labelled; the angles are BIWI's.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from headpose_ros import Camera, HeadPoseError, HeadTracker
from training.evaluation.pose import head_in
from training.packs.pack import Photo
from training.readers.common import against_sight, box_around, eyes_of, face_photo
from training.runtime import read_photo


def _numbers(path: Path, count: int) -> np.ndarray:
    try:
        return np.array(path.read_text().split(), float)[:count].reshape(count)
    except ValueError:
        raise HeadPoseError(f"{path} does not hold {count} numbers. Unpack it again.") from None


def read_biwi(root: Path) -> Iterator[Photo]:
    """Every third video is `test`, which gives protocol 2 its 16 and 8."""
    tracker = HeadTracker(backend="cpu")
    for number, calibration in enumerate(sorted(root.rglob("rgb.cal")), 1):
        k, _, to_colour, shift = np.split(_numbers(calibration, 25), [9, 13, 22])
        camera = Camera(0, 0, k[0], k[4], k[2], k[5])
        for path in sorted(calibration.parent.glob("frame_*_rgb.png")):
            # Poses are in the depth camera's frame, in millimetres.
            pose = _numbers(path.with_name(path.name.replace("_rgb.png", "_pose.txt")), 12)
            turn = to_colour.reshape(3, 3) @ pose[:9].reshape(3, 3)
            centre = (to_colour.reshape(3, 3) @ pose[9:] + shift) / 1000
            image = read_photo(path).bgr
            span = camera.fx * tracker.settings.eye_span / centre[2]
            expected = box_around(np.array(camera.project(*centre)), span)
            head = head_in(expected, tracker.estimate(image, camera))
            if head is None:
                continue
            row = against_sight(turn, centre)
            row["split"] = "train" if number % 3 else "test"
            name = path.relative_to(root).with_suffix(".jpg").as_posix()
            eyes = eyes_of(head, camera, tracker.settings.eye_span)
            yield face_photo(name, image, np.array(head.box), eyes, row)
