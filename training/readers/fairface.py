"""FairFace's validation faces, to measure who is found."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from headpose_ros import HeadPoseError
from training.packs.labels import BOX, PEOPLE_GROUPS
from training.packs.pack import Photo
from training.readers.common import box_around, encoded
from training.runtime import files_under, read_photo

LABELS = "fairface_label_val.csv"
# Its faces fill their crops, so each side is padded by this share.
PADDING = 0.2
# The aligned faces' eye span, as a share of the crop.
EYE_SPAN = 0.28
# A spreadsheet has taken these ages for dates.
_AGES = {"03-Sep": "3-9", "Oct-19": "10-19"}


def read_fairface(root: Path) -> Iterator[Photo]:
    paths = {f"{path.parent.name}/{path.name}": path for path in files_under(root)}
    try:
        with open(root / LABELS, encoding="utf-8-sig") as file:
            rows = [
                (paths[row["file"]], {name: row[name] for name in PEOPLE_GROUPS})
                for row in csv.DictReader(file)
            ]
    except (OSError, KeyError):
        raise HeadPoseError(
            f"{root} lacks {LABELS} or its photos. Give the folder that has both."
        ) from None
    for path, groups in rows:
        image = read_photo(path).bgr
        border = round(PADDING * len(image))
        padded = cv2.copyMakeBorder(image, border, border, border, border, cv2.BORDER_REPLICATE)
        box = box_around(np.array(padded.shape[1::-1]) / 2, EYE_SPAN * len(image))
        groups["age"] = _AGES.get(groups["age"], groups["age"])
        row = dict(zip(BOX, box.tolist())) | groups | {"split": "test"}
        yield path.name, encoded(padded), [row]
