"""Equal-sized patches around faces and around places with no face, ready for batched warps."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from headpose_ros import HeadPoseError
from training.angles import turns_from_angles
from training.packs.labels import ANGLES, BOX, EYES, GAZE, Labels
from training.packs.pack import Pack
from training.packs.store import ImageStore
from training.packs.warp import plain_warp
from training.packs.workers import each_photo
from training.runtime import Framing

# A patch is this many undisturbed crops wide, which leaves room to shift, turn and zoom out.
PATCH_CROPS = 1.6
# Patches keep a little more detail than the network's input has.
OVERSAMPLING = 1.125
_COLUMNS = {
    "angles": ANGLES,
    "sigma": ("teacher_sigma",),
    "gaze": GAZE,
    "eyes_open": ("eyes_open",),
    "eyes_visible": ("eyes_visible",),
}


class Patch(NamedTuple):
    pixels: np.ndarray
    # The undisturbed crop's x, y and side, in the patch's pixels.
    place: tuple[float, float, float]


class Patches:
    def __init__(self, scratch: Path, input_size: int) -> None:
        self._store, self._input_size = ImageStore(scratch), input_size
        self._longest_side = input_size * OVERSAMPLING
        self.size = round(self._longest_side * PATCH_CROPS)
        self.places: list[tuple[float, float, float]] = []

    def __len__(self) -> int:
        return len(self.places)

    def add(self, patch: Patch) -> None:
        self._store.add(patch.pixels)
        self.places.append(patch.place)

    def cut(self, image: np.ndarray, x: float, y: float, side: float) -> Patch:
        """Copies whole pixels where it can, since every resampling blurs."""
        reach = max(self.size, round(side * PATCH_CROPS))
        height, width = image.shape[:2]
        left, top = round(x - reach / 2), round(y - reach / 2)
        x0, y0 = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
        inside = image[y0 : max(top + reach, y0 + 1), x0 : max(left + reach, x0 + 1)]
        scale = self.size / reach
        shrunk = tuple(max(1, round(length * scale)) for length in inside.shape[1::-1])
        scale_x, scale_y = shrunk[0] / inside.shape[1], shrunk[1] / inside.shape[0]
        pad_x, pad_y = round((x0 - left) * scale), round((y0 - top) * scale)
        patch = cv2.warpAffine(
            cv2.resize(inside, shrunk, interpolation=cv2.INTER_AREA),
            np.array([[1.0, 0, pad_x], [0, 1.0, pad_y]]),
            (self.size, self.size),
            flags=cv2.INTER_NEAREST,
            borderMode=cv2.BORDER_REPLICATE,
        )
        centre_x, centre_y = (x - x0 + 0.5) * scale_x - 0.5, (y - y0 + 0.5) * scale_y - 0.5
        place = centre_x + pad_x, centre_y + pad_y, side * scale
        return Patch(np.atleast_3d(patch).transpose(2, 0, 1), place)

    def take(self, indices: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        pixels = torch.from_numpy(np.stack([self._store[index] for index in indices]))
        return pixels, torch.tensor([self.places[index] for index in indices], dtype=torch.float32)

    def undisturbed(self, device: torch.device) -> Iterator[torch.Tensor]:
        """Every crop, in order, a batch at a time."""
        for rows in np.array_split(np.arange(len(self)), len(self) // 64 + 1):
            patches, places = (part.to(device) for part in self.take(rows))
            warp, edges = plain_warp(len(rows), 0, device)
            yield warp.crops(patches, places, self._input_size, edges)


class Faces(Patches):
    """Patches with poses. `eyes` is the eye point and span, in sides of the undisturbed crop."""

    def __init__(
        self,
        packs: list[Pack],
        split: str,
        scratch: Path,
        shape: tuple[int, int],
        framing: Framing,
        by_eyes: bool,
        workers: int = 1,
    ) -> None:
        """`shape` is the network's channels and size. Without `by_eyes`, crops follow boxes."""
        super().__init__(scratch, shape[1])

        def faces_in(pack: Pack, image: np.ndarray, labels: Labels) -> list[tuple[Patch, dict]]:
            places = _eye_places(labels, framing) if by_eyes else box_places(labels, framing)
            if np.isnan(places).any():
                raise HeadPoseError(
                    f"'{labels.words('file')[0]}' in {pack.path} lacks labels that this preset "
                    f"needs. Give {', '.join(EYES if by_eyes else BOX)}."
                )
            eyes = labels.numbers(*EYES)
            eyes[:, :2] -= places[:, :2]
            columns = {name: labels.numbers(*names) for name, names in _COLUMNS.items()}
            columns["eyes"] = eyes / places[:, 2:]
            columns["taught"] = labels.words("pose_label") == "model"
            columns["rendered"] = labels.words("pose_label") == "render"
            return [
                (
                    self.cut(image, *place),
                    {name: rows[row].tolist() for name, rows in columns.items()},
                )
                for row, place in enumerate(places)
            ]

        rows = []
        for faces in each_photo(packs, split, faces_in, channels=shape[0], workers=workers):
            for patch, row in faces:
                self.add(patch)
                rows.append(row)

        def column(name: str, *width: int) -> torch.Tensor:
            return torch.tensor([row[name] for row in rows]).reshape(-1, *width)

        self.eyes = column("eyes", len(EYES)).nan_to_num()
        self.angles = column("angles", len(ANGLES))
        self.turns = turns_from_angles(self.angles)
        self.label_deviation = column("sigma").nan_to_num().deg2rad()
        self._taught, self.rendered = column("taught").bool(), column("rendered").bool()
        # These three are NaN where a pack does not say.
        self.gaze = column("gaze", len(GAZE))
        self.eyes_open, self.eyes_visible = column("eyes_open"), column("eyes_visible")

    def correct_teacher(self, yaw_gain: float, pitch_offset: float) -> None:
        """Changes the model-labelled poses. `pitch_offset` is in degrees, downwards."""
        yaw, pitch, roll = self.angles.T
        # The data sets' yaw folds back at 90 degrees, so the gain must fade out before then.
        more_yaw = (yaw_gain - 1) * yaw.clamp(-50, 50) * ((90 - yaw.abs()) / 10).clamp(0, 1)
        corrected = torch.stack([yaw + more_yaw, pitch - pitch_offset, roll], dim=1)
        self.angles = torch.where(self._taught[:, None], corrected, self.angles)
        self.turns = turns_from_angles(self.angles)

    def rarity(self, power: float) -> np.ndarray:
        """Sampling weights that favour the nose directions of which there are few faces."""
        cells = (self.turns[:, :2, 2] * 5).round().numpy()
        _, cell, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        weights = np.maximum(counts[cell.ravel()], 0.002 * len(self)) ** -power
        return weights / weights.sum()


def _eye_places(labels: Labels, framing: Framing) -> np.ndarray:
    eyes = labels.numbers(*EYES)
    turns = turns_from_angles(torch.from_numpy(labels.numbers(*ANGLES))).numpy()
    offsets = framing.centre_offset(turns[:, :2, 1], turns[:, :2, 2])
    return np.c_[eyes[:, :2] + offsets * eyes[:, 2:], eyes[:, 2] * framing.spans]


def box_places(labels: Labels, framing: Framing) -> np.ndarray:
    boxes = labels.numbers(*BOX)
    sides = (boxes[:, 2:] - boxes[:, :2]).max(axis=1).clip(1) * framing.box_sides
    return np.c_[(boxes[:, :2] + boxes[:, 2:]) / 2, sides]
