"""Square views of whole photos, with their faces' boxes, for the detector."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from training.packs.labels import BOX, Labels
from training.packs.lottery import Lottery
from training.packs.pack import Pack
from training.packs.store import ImageStore
from training.packs.workers import each_photo

VIEW_SIZE = 128
# Heights of the faces that views are centred on, in the view's pixels.
FACE_HEIGHTS = (16.0, 105.0)
# Enlarged photos are soft, and the network would learn that sharp means face.
MOST_ENLARGEMENT = 1.25


class Place(NamedTuple):
    photo: int
    x: float
    y: float
    scale: float


def _pyramid_and_boxes(
    _: Pack, image: np.ndarray, labels: Labels
) -> tuple[list[np.ndarray], np.ndarray]:
    pyramid = [image]
    while min(image.shape) >= 1.5 * VIEW_SIZE:
        even = image[: image.shape[0] & ~1, : image.shape[1] & ~1]
        image = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        pyramid.append(image)
    rows = labels.numbers(*BOX, "ignore")
    rows = np.nan_to_num(rows[~np.isnan(rows[:, 0])])
    centres, sizes = (rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]
    return pyramid, np.c_[centres, sizes.clip(1), rows[:, 4]]


def _portrait(_: Pack, image: np.ndarray, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    return image, labels.numbers(*BOX, "yaw")[0]


class Scenes:
    """Boxes are rows of centre x, centre y, width, height and a flag for "ignore"."""

    def __init__(self, packs: list[Pack], split: str, scratch: Path, workers: int = 1) -> None:
        self._store = ImageStore(scratch)
        self._pyramids: list[list[int]] = []
        self.boxes: list[np.ndarray] = []
        for pyramid, boxes in each_photo(packs, split, _pyramid_and_boxes, workers=workers):
            self._pyramids.append([self._store.add(level) for level in pyramid])
            self.boxes.append(boxes)
        usable = [boxes[(boxes[:, 3] >= 18) & (boxes[:, 4] == 0)] for boxes in self.boxes]
        self.faces = [(photo, box) for photo, boxes in enumerate(usable) for box in boxes]
        # A crowd counts for more than a portrait, but not a hundred times more.
        weights = [min(box[3], 80) / len(usable[photo]) ** 0.5 for photo, box in self.faces]
        self._lottery = Lottery(weights)

    def __len__(self) -> int:
        return len(self.boxes)

    def near_a_face(self, random: np.random.Generator) -> Place:
        photo, (x, y, _, height, _) = self.faces[self._lottery.draw(random)[0]]
        smallest, largest = FACE_HEIGHTS[0], min(FACE_HEIGHTS[1], height * MOST_ENLARGEMENT)
        scale = smallest * (largest / smallest) ** random.random() / height
        dx, dy = random.uniform(-0.42, 0.42, 2) * VIEW_SIZE / scale
        return Place(photo, x + dx, y + dy, scale)

    def anywhere(self, random: np.random.Generator) -> Place:
        photo = int(random.integers(len(self)))
        height, width = self._store[self._pyramids[photo][0]].shape
        x, y = random.uniform(0.15, 0.85, 2) * (width, height)
        return Place(photo, x, y, min(1.0, VIEW_SIZE / min(width, height)) ** random.random())

    def view(self, place: Place, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A randomly turned and mirrored view, and the boxes in it."""
        pyramid = self._pyramids[place.photo]
        # The runtime shrinks large frames without averaging, so some views must alias too.
        level = int(-math.log2(place.scale) + random.uniform(-0.7, 0.5))
        level = min(max(level, 0), len(pyramid) - 1)
        roll = random.normal(0, 28 if random.random() < 0.25 else 5)
        matrix: np.ndarray = cv2.getRotationMatrix2D((place.x, place.y), roll, place.scale)
        matrix[:, 2] += (-place.x, -place.y)
        stretch = random.lognormal(0, 0.06)
        matrix[0] *= stretch if random.random() < 0.5 else -stretch
        matrix[:, 2] += (VIEW_SIZE - 1) / 2

        boxes = self.boxes[place.photo].copy()
        boxes[:, :2] = boxes[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        boxes[:, 2:4] *= (place.scale * stretch, place.scale)
        seen = np.abs(boxes[:, :2] - VIEW_SIZE / 2) < (VIEW_SIZE + boxes[:, 2:4]) / 2

        step = 2**level
        matrix[:, 2] += matrix[:, :2].sum(axis=1) * (step - 1) / 2
        matrix[:, :2] *= step
        view = cv2.warpAffine(
            self._store[pyramid[level]], matrix, (VIEW_SIZE, VIEW_SIZE), borderValue=(128,)
        )
        return view, boxes[seen.all(axis=1)]


class Portraits:
    """Faces from pose packs, to paste into views: scenes alone hold few profiles."""

    def __init__(self, packs: list[Pack], scratch: Path, workers: int = 1) -> None:
        self._store = ImageStore(scratch)
        self._boxes = []
        weights = []
        for image, (*box, yaw) in each_photo(packs, "train", _portrait, workers=workers):
            if not np.isnan(box[0]):
                self._store.add(image)
                self._boxes.append(box)
                weights.append(1 + (yaw / 35) ** 2)
        self._lottery = Lottery(weights)

    def __len__(self) -> int:
        return len(self._boxes)

    def paste(self, view: np.ndarray, boxes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Blends a head into `view` where it hides no face, and returns all the boxes."""
        (index,) = self._lottery.draw(random)
        x0, y0, x1, y1 = self._boxes[index]
        height = 24 * (FACE_HEIGHTS[1] / 24) ** random.random()
        centre = random.uniform(0.15, 0.85, 2) * VIEW_SIZE
        if (np.abs(boxes[:, :2] - centre) < height + boxes[:, 2:4] / 2).all(axis=1).any():
            return boxes
        scale, middle = height / (y1 - y0), ((x0 + x1) / 2, (y0 + y1) / 2)
        matrix = cv2.getRotationMatrix2D(middle, random.normal(0, 15), scale)
        matrix[:, 2] += centre - middle
        portrait = self._store[index]
        if scale < 0.6:
            portrait = cv2.GaussianBlur(portrait, (0, 0), 0.35 / scale)
        head = cv2.warpAffine(portrait, matrix, view.shape, borderMode=cv2.BORDER_REPLICATE)
        x, y = ((np.arange(VIEW_SIZE) - centre[:, None]) / height).astype(np.float32) ** 2
        opacity = np.clip((0.9 - x * 1.15 - y[:, None]) * 2.2, 0, 1)
        view[:] = cv2.blendLinear(head, view, opacity, 1 - opacity)
        return np.r_[boxes, [[*centre, (x1 - x0) * scale, height, 0]]]
