"""FairFace (Kärkkäinen and Joo): aligned faces, with their race, gender and age."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from pathlib import Path

from headpose_ros import HeadPoseError
from training.packs.labels import PEOPLE_GROUPS
from training.packs.pack import Photo
from training.readers.common import padded_face, split_by_name
from training.runtime import files_under, read_photo

# The aligned faces' eye span, as a share of the crop.
EYE_SPAN = 0.28
# A spreadsheet has taken these ages for dates.
_AGES = {"03-Sep": "3-9", "Oct-19": "10-19"}


def read_fairface(root: Path) -> Iterator[Photo]:
    """Its `val` part is our `test`. A tenth of its `train` part is our `val`."""
    paths = {f"{path.parent.name}/{path.name}": path for path in files_under(root)}
    rows = []
    try:
        for labels in sorted(root.glob("fairface_label_*.csv")):
            with open(labels, encoding="utf-8-sig") as file:
                for row in csv.DictReader(file):
                    groups = {name: row[name] for name in PEOPLE_GROUPS}
                    rows.append((row["file"], paths[row["file"]], groups))
    except KeyError:
        rows = []
    if not rows:
        raise HeadPoseError(
            f"{root} lacks fairface_label_val.csv or its photos. Give the folder that has both."
        )
    for name, path, groups in rows:
        groups["age"] = _AGES.get(groups["age"], groups["age"])
        split = split_by_name(name, 10) if name.startswith("train/") else "test"
        yield padded_face(name, read_photo(path).bgr, EYE_SPAN, groups | {"split": split})
