"""The MakeHuman items that people are made of, and the cache that holds them."""

from __future__ import annotations

import os
import zipfile
from pathlib import Path

import numpy as np

from headpose_ros import HeadPoseError

# Only what makehumancommunity/makehuman-assets lists as CC0: the archives hold more.
RACES = ("african", "asian", "caucasian")
SKINS = tuple(
    f"{age}_{race}_{sex}"
    for age in ("young", "middleage", "old")
    for race in RACES
    for sex in ("female", "male")
)
SHORT_HAIR = ("short01", "short02", "short03", "short04", "afro01")
LONG_HAIR = ("bob01", "bob02", "Braid01", "long01", "ponytail01")
BROWS = tuple(f"eyebrow{number:03}" for number in range(1, 13))
LASHES = ("Eyelashes01", "eyelashes02", "eyelashes03")
# These have long sleeves and long legs, and fit every body.
JACKETS = ("male_casualsuit05", "male_elegantsuit01")
SUITS = ("male_casualsuit01", "male_casualsuit02", "male_casualsuit03", *JACKETS)
TEETH, EYEBALLS, FEDORA = "Teeth_Base", "Low-Poly", "fedora"
ITEMS = {
    "hair": SHORT_HAIR + LONG_HAIR,
    "eyebrows": BROWS,
    "eyelashes": LASHES,
    "clothes": (*SUITS, FEDORA),
    "teeth": (TEETH,),
    "eyes": (EYEBALLS,),
}
FACE_SHAPES = ("head", "forehead", "eyebrows", "eyes", "nose", "mouth", "ears", "chin", "cheek")


def cache_path() -> Path:
    """The number in the name changes whenever the file's contents do."""
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root) / "headpose_ros" / "makehuman-1.npz"


class Assets:
    """Arrays by item and field. Lengths are decimetres; x is the person's left, y up, z ahead."""

    def __init__(self) -> None:
        path = cache_path()
        try:
            with np.load(path, allow_pickle=False) as stored:
                self._arrays = dict(stored)
        except FileNotFoundError:
            raise HeadPoseError(
                f"The renderer's assets are not in {path.parent}. "
                "Get them with: python -m training render assets"
            ) from None
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            raise HeadPoseError(
                f"{path} is damaged. Delete it, and run: python -m training render assets"
            ) from None
        self.shapes = sorted(
            name.removesuffix(":moves") for name in self._arrays if name.endswith(":moves")
        )

    def get(self, item: str, field: str) -> np.ndarray:
        return self._arrays[f"{item}:{field}"]

    def shaped(self, vertices: np.ndarray, weights: dict[str, float]) -> np.ndarray:
        """The body's vertices, moved by so much of each named shape."""
        moved = vertices.copy()
        for shape, weight in weights.items():
            if weight:
                moved[self.get(shape, "vertices")] += self.get(shape, "moves") * np.float32(weight)
        return moved

    def carried(self, item: str, body: np.ndarray) -> np.ndarray:
        """Each of an item's vertices is a weighted sum of three of the body's."""
        return np.einsum("vk,vkc->vc", self.get(item, "shares"), body[self.get(item, "anchors")])
