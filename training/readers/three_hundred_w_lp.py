"""300W-LP and AFLW2000 (Zhu et al.): each JPEG has a .mat file with its fitted 3D model."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from headpose_ros import HeadPoseError
from training.angles import turns_from_angles
from training.packs.labels import ANGLES
from training.packs.pack import Photo
from training.readers.common import box_of, face_photo, split_by_name
from training.runtime import read_photo

# The mean face of the sets' morphable model: its eye span in model units, and its eye point in
# spans from the model's origin. 300W-LP has no 3D landmarks, so they stand in there.
_MODEL_SPAN = 63400.0
_MODEL_EYE = np.array([0.0, -0.407, -1.469])


def _faces(root: Path, split: str | None) -> Iterator[Photo]:
    for path in sorted(root.rglob("*.jpg")):
        if not path.with_suffix(".mat").exists():
            continue
        try:
            fit = loadmat(path.with_suffix(".mat"), variable_names=["Pose_Para", "pt3d_68"])
            pitch, yaw, roll, x, y, _, scale = fit["Pose_Para"][0].astype(float)
        except (KeyError, ValueError, MatReadError):
            raise HeadPoseError(
                f"{path.with_suffix('.mat')} has no Pose_Para. Unzip it again."
            ) from None
        image, angles = read_photo(path).bgr, np.degrees([yaw, pitch, roll])
        turn = turns_from_angles(torch.from_numpy(angles[None]))[0].numpy()
        if "pt3d_68" in fit:
            right, left = fit["pt3d_68"][:, 36:48].reshape(3, 2, 6).mean(axis=2).T
            # MATLAB counts pixels from one.
            eyes = np.r_[(right + left)[:2] / 2 - 1, np.linalg.norm(right - left)]
        else:
            span = scale * _MODEL_SPAN
            eyes = np.r_[[x - 1, len(image) - y - 1] + span * turn[:2] @ _MODEL_EYE, span]
        # All views of one photo, mirrored ones too, stay on one side of the split.
        original = path.stem.rpartition("_")[0]
        row = dict(zip(ANGLES, angles.tolist())) | {"split": split or split_by_name(original, 30)}
        yield face_photo(path.relative_to(root).as_posix(), image, box_of(eyes, turn), eyes, row)


def read_300w_lp(root: Path) -> Iterator[Photo]:
    return _faces(root, None)


def read_aflw2000(root: Path) -> Iterator[Photo]:
    return _faces(root, "test")
