"""Colours, fabrics and backgrounds. Colours are BGR, from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from headpose_ros import HeadPoseError
from training.packs.labels import BOX
from training.packs.pack import LABELS, Pack
from training.render.assets import Assets

_FABRICS = 300
_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
_BLACK, _BROWN, _BLOND = (0.09, 0.09, 0.1), (0.15, 0.22, 0.33), (0.42, 0.6, 0.74)
_RED = (0.14, 0.26, 0.52)


def random_colour(random: np.random.Generator) -> np.ndarray:
    hue = 1 - random.random() ** 2 * random.random(3)
    return hue * random.uniform(0.08, 0.95)


def random_hair_colour(random: np.random.Generator, age: float) -> np.ndarray:
    colour = random.choice([_BLACK, _BROWN, _BLOND, _RED], p=[0.45, 0.33, 0.17, 0.05])
    grayness = np.clip((age - random.uniform(35, 70)) / 25, 0, 1)
    return (colour + (0.7 - colour) * grayness) * random.uniform(0.75, 1.2)


def random_iris_colour(random: np.random.Generator) -> np.ndarray:
    brown, blue, green = (0.08, 0.13, 0.22), (0.45, 0.36, 0.26), (0.22, 0.32, 0.26)
    return random.choice([brown, blue, green], p=[0.72, 0.18, 0.1]) * random.uniform(0.5, 1.2)


def random_fabric(random: np.random.Generator) -> str:
    return f"fabric-{random.integers(_FABRICS)}"


def texture_pixels(assets: Assets, name: str) -> np.ndarray:
    """BGRA, for the name in a Material."""
    if name == "plain":
        return np.full((1, 1, 4), 255, np.uint8)
    if name.startswith("fabric-"):
        return cv2.cvtColor(_fabric(int(name.removeprefix("fabric-"))), cv2.COLOR_BGR2BGRA)
    pixels = assets.get(name.removeprefix("gray-"), "texture")
    if not name.startswith("gray-"):
        return pixels
    gray, alpha = cv2.cvtColor(pixels, cv2.COLOR_BGRA2GRAY), pixels[..., 3]
    seen = gray[alpha > 100]
    levelled = (190 + (gray - seen.mean()) * 45 / (seen.std() + 1)).clip(40, 255).astype(np.uint8)
    return np.dstack([levelled, levelled, levelled, alpha])


def _fabric(number: int) -> np.ndarray:
    """Stripes, checks, dots or blotches."""
    random = np.random.default_rng(number)
    across, down = np.meshgrid(*[np.linspace(0, 2 * np.pi * random.uniform(3, 18), 128)] * 2)
    slant = random.choice([0, np.pi / 2, random.uniform(0, np.pi)])
    blotches = random.normal(size=(random.integers(6, 30),) * 2)
    patterns = (
        np.sin(across * np.cos(slant) + down * np.sin(slant)) > random.uniform(-0.5, 0.5),
        ((np.sin(across) > 0).astype(float) + (np.sin(down) > 0)) / 2,
        np.sin(across) * np.sin(down) > 0.5,
        cv2.resize(blotches, (128, 128), interpolation=cv2.INTER_CUBIC) > 0.2,
    )
    ground, ink = random_colour(random), random_colour(random)
    return (255 * (ground + (ink - ground) * patterns[number % 4][..., None])).astype(np.uint8)


class Backgrounds:
    """Photos with nobody in them, from a pack or a folder. With neither, made-up clutter."""

    def __init__(self, source: Path | None, split: str) -> None:
        self._read: Callable[[str], np.ndarray] = _read_photo
        self._names: list[str] = []
        if source is None:
            return
        if source.is_dir() and not (source / LABELS).exists():
            paths = sorted(source.rglob("*"))
            self._names = [str(path) for path in paths if path.suffix.lower() in _PHOTO_SUFFIXES]
        else:
            pack = Pack(source)
            # Few packs have a test part, and their held-out photos serve as well.
            labels = pack.labels.split("train" if split == "train" else "val")
            if pack.is_scenes:
                self._names = labels.words("file")[np.isnan(labels.numbers(*BOX)[:, 0])].tolist()
            self._read = lambda name: pack.image(name, channels=3)
        if not self._names:
            raise HeadPoseError(
                f"{source} has no photos without faces for the split '{split}'. "
                "Give a folder of photos, or a pack from `prepare empty`."
            )

    def photo(self, random: np.random.Generator) -> np.ndarray:
        if self._names:
            return self._read(self._names[random.integers(len(self._names))])
        return _clutter(random)


def random_cut(
    photo: np.ndarray, width: int, height: int, random: np.random.Generator
) -> np.ndarray:
    """A part of a photo, not enlarged if it can be helped: sharp must not come to mean a head."""
    most = min(photo.shape[1] / width, photo.shape[0] / height)
    zoom = random.uniform(min(1.0, most), min(2.0, most))
    cut_width, cut_height = max(1, int(width * zoom)), max(1, int(height * zoom))
    left = random.integers(photo.shape[1] - cut_width + 1)
    top = random.integers(photo.shape[0] - cut_height + 1)
    return cv2.resize(photo[top : top + cut_height, left : left + cut_width], (width, height))


def _read_photo(name: str) -> np.ndarray:
    photo = cv2.imread(name)
    if photo is None:
        raise HeadPoseError(f"{name} is not a picture. Remove it from the backgrounds.")
    return photo


def _clutter(random: np.random.Generator) -> np.ndarray:
    """A shaded wall with boxes, discs and lines before it."""
    size = np.array([640, 480])
    wall = (random_colour(random) * 0.6 + random.uniform(0.1, 0.4, (3, 4, 1))) * 255
    image = cv2.resize(wall.astype(np.uint8), size.tolist(), interpolation=cv2.INTER_CUBIC)
    for reach in np.sort(random.lognormal(3.6, 0.8, 60))[::-1]:
        start = (random.random(2) * size).astype(int)
        end = start + (random.normal(size=2) * reach).astype(int)
        colour, shape = (random_colour(random) * 255).tolist(), random.random()
        if shape < 0.6:
            cv2.rectangle(image, start.tolist(), end.tolist(), colour, cv2.FILLED)
        elif shape < 0.75:
            cv2.circle(image, start.tolist(), int(reach / 3), colour, cv2.FILLED, cv2.LINE_AA)
        else:
            cv2.line(image, start.tolist(), end.tolist(), colour, 2, cv2.LINE_AA)
    return image
