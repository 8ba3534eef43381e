"""Examples for "face or not" from whole photos: what the runtime would be asked about in them.

That is backgrounds, near misses and the detector's false hits, and also the real faces that are too
blurred, small or covered to have a pose label.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training.evaluation.pose import long_lens
from training.model_files import load_detector, load_judge
from training.packs.labels import SQUARELY_BACK, Labels
from training.packs.pack import Pack
from training.packs.patches import Patch, Patches, box_places
from training.packs.workers import each_photo
from training.runtime import (
    BACK_DEGREES,
    IDENTITY,
    SETTLED,
    Framing,
    PoseEstimator,
    Scene,
    aim_at_box,
    as_frame,
)

BACKGROUNDS_A_PHOTO, NEAR_MISSES_A_PHOTO, FALSE_HITS_A_PHOTO, FACES_A_PHOTO = 1, 2, 10, 4
# Smaller places may be faces that the photo's labels left out.
SMALLEST_SIDE, SMALLEST_FACE = 18, 26
# The detector sees each photo at these settings of `min_face_size`, and down to this logit.
MINING_FACE_SIZES, MINING_EVIDENCE = (1 / 16, 1 / 30), -1.2
# What the judge gets wrong, or nearly, is drawn this many times more often.
DOUBTFUL_LOGIT, DOUBTFUL_WEIGHT = 2.0, 5
# For whole heads, random places are drawn this many more times, and settled as false hits are.
STRAYS = 3


class Example(NamedTuple):
    place: np.ndarray
    is_face: bool
    weight: int = 1
    facing: float = math.nan


def _clear_of(faces: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Which places (x, y, side) are far from every face, in position or in size."""
    apart = np.linalg.norm(places[:, None, :2] - faces[:, :2], axis=2)
    zoom = places[:, None, 2] / faces[:, 2]
    near = (
        (apart < 0.6 * np.maximum(places[:, None, 2], faces[:, 2])) & (zoom > 0.45) & (zoom < 2.8)
    )
    return ~near.any(axis=1) & (places[:, 2] >= SMALLEST_SIDE)


def _random_places(size: np.ndarray, faces: np.ndarray, random: np.random.Generator) -> np.ndarray:
    places = random.random((BACKGROUNDS_A_PHOTO, 3)) * [*size, 1]
    places[:, 2] = 28 * (size.min() / 28) ** places[:, 2]
    if len(faces):
        misses = random.choice(faces, NEAR_MISSES_A_PHOTO, p=faces[:, 2] / faces[:, 2].sum())
        misses[:, :2] += random.normal(0, 0.7, (len(misses), 2)) * misses[:, 2:]
        misses[:, 2] *= random.lognormal(0, 0.6, len(misses))
        places = np.r_[places, misses[((misses[:, :2] > 0) & (misses[:, :2] < size)).all(axis=1)]]
    return places


class FaceOrNot(Patches):
    """`faces` and `others` list the patches of each kind, the doubtful ones several times."""

    def __init__(
        self,
        packs: list[Pack],
        scratch: Path,
        shape: tuple[int, int],
        framing: Framing,
        *,
        detector: Path | None,
        judge: Path | None,
        whole_heads: bool = False,
        workers: int = 1,
    ) -> None:
        """`shape` is the network's channels and size. Only the models that are named take part.

        With `whole_heads`, a head counts from any side. Without, the back of one is no face.
        """
        super().__init__(scratch, shape[1])
        self.faces: list[int] = []
        self.others: list[int] = []
        # By patch, in degrees; NaN where nobody has said.
        self.facing: list[float] = []
        if not packs:
            return
        self._framing, self._whole_heads = framing, whole_heads
        self._detector = load_detector(detector) if detector else None
        self._judge = load_judge(judge) if judge else None
        for found in each_photo(packs, "train", self._patches, channels=shape[0], workers=workers):
            for example, patch in found:
                pool = self.faces if example.is_face else self.others
                pool += [len(self)] * example.weight
                self.add(patch)
                self.facing.append(example.facing)

    def _patches(self, _: Pack, image: np.ndarray, labels: Labels) -> list[tuple[Example, Patch]]:
        random = np.random.default_rng(zlib.crc32(labels.words("file")[0].encode()))
        return [
            (example, self.cut(image, *example.place))
            for example in self._examples(image, labels, random)
        ]

    def _examples(
        self, image: np.ndarray, labels: Labels, random: np.random.Generator
    ) -> Iterator[Example]:
        faces = box_places(labels, self._framing)
        ignore, facing = labels.numbers("ignore", "facing").T
        sure = (ignore != 1) & (faces[:, 2] >= SMALLEST_FACE * self._framing.box_sides)
        if not self._whole_heads:
            yield from (Example(place, False) for place in faces[sure & (facing > SQUARELY_BACK)])
            sure &= ~(facing > BACK_DEGREES)
        chosen = random.permutation(np.flatnonzero(sure))[:FACES_A_PHOTO]
        yield from self._backgrounds(image, faces[~np.isnan(faces[:, 0])], random)
        yield from self._faces(image, faces[chosen], facing[chosen])

    def _backgrounds(
        self, image: np.ndarray, faces: np.ndarray, random: np.random.Generator
    ) -> Iterator[Example]:
        size, hits = np.array(image.shape[1::-1]), self._hits(image)
        hits = hits[_clear_of(faces, hits)][:FALSE_HITS_A_PHOTO]
        places = _random_places(size, faces, random)
        yield from (Example(place, False) for place in places[_clear_of(faces, places)])
        if self._whole_heads:
            # A track may be left anywhere, and any blob might hold it as the back of a head.
            places = np.concatenate([_random_places(size, faces, random) for _ in range(STRAYS)])
            hits = np.r_[hits, places[_clear_of(faces, places)]]
        if self._judge is None:
            yield from (Example(place, False) for place in hits)
            return
        hits, logits = _settled(self._judge, image, hits)
        for place, logit, clear in zip(hits, logits, _clear_of(faces, hits)):
            if clear:
                yield Example(place, False, DOUBTFUL_WEIGHT if logit > -DOUBTFUL_LOGIT else 1)

    def _faces(
        self, image: np.ndarray, faces: np.ndarray, facings: np.ndarray
    ) -> Iterator[Example]:
        places, logits = faces, [math.inf] * len(faces)
        if self._judge:
            places, logits = _settled(self._judge, image, faces)
        for face, facing, place, logit in zip(faces, facings, places, logits):
            strayed = (
                math.dist(face[:2], place[:2]) > 0.25 * face[2]
                or not 0.7 < place[2] / face[2] < 1.4
            )
            # Photos have few heads from behind.
            is_rare = logit < DOUBTFUL_LOGIT or facing > BACK_DEGREES
            yield Example(
                face if strayed else place, True, DOUBTFUL_WEIGHT if is_rare else 1, facing
            )

    def _hits(self, image: np.ndarray) -> np.ndarray:
        """The places of the detector's boxes, the surest first."""
        detector, found = self._detector, []
        for size in MINING_FACE_SIZES:
            if detector:
                found += detector.detect(detector.shrunk(as_frame(image), size), 0, MINING_EVIDENCE)
        found.sort(key=lambda detection: -detection.logit)
        starts, ends = np.hsplit(np.reshape([box for box, _ in found], (-1, 4)), 2)
        sides = (ends - starts).max(axis=1, initial=0) * self._framing.box_sides
        return np.c_[(starts + ends) / 2, sides]


def _settled(
    judge: PoseEstimator, image: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, list[float]]:
    """Where the judge moves each crop: to whatever looks most like a face."""
    camera = long_lens(image)
    boxes = np.c_[places[:, :2] - places[:, 2:] / 2, places[:, :2] + places[:, 2:] / 2]
    views = [aim_at_box(box, 1.0, camera, IDENTITY) for box in boxes.tolist()]
    sightings = judge.settle(Scene(as_frame(image), camera), views, 2 * SETTLED)
    moved = [(*camera.project(*s.view.direction), s.view.side * camera.fx) for s in sightings]
    return np.reshape(moved, (-1, 3)), [sighting.face_logit for sighting in sightings]
