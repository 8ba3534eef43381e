"""Closed Eyes in the Wild (Song et al.): a folder of faces whose eyes are shut."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from pathlib import Path

from training.packs.pack import Photo
from training.readers.common import padded_face, split_by_name
from training.runtime import PHOTO_SUFFIXES, files_under, read_photo

# The faces' eye span, as a share of their crops.
EYE_SPAN = 0.3


def read_cew(root: Path) -> Iterator[Photo]:
    """Faces from one photo share a name up to the first dot, and so share a split."""
    for path in files_under(root):
        if path.suffix.lower() in PHOTO_SUFFIXES:
            photo = path.name.split(".")[0]
            split = "test" if zlib.crc32(photo.encode()) % 3 == 0 else split_by_name(photo, 7)
            row = {"eyes_open": 0, "eyes_visible": 1, "split": split}
            yield padded_face(path.name, read_photo(path).bgr, EYE_SPAN, row)
