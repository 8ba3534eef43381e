"""WIDER FACE (Yang, Luo, Loy and Tang): WIDER_train, WIDER_val and wider_face_split."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from scipy.io import loadmat

from training.packs.labels import BOX
from training.packs.pack import Photo
from training.readers.common import scene_rows, split_by_name


def read_wider(root: Path) -> Iterator[Photo]:
    """Photos that are labelled but absent are passed over, so a part of the set will do."""
    for part in ("train", "val"):
        for labels in root.rglob(f"wider_face_{part}.mat"):
            photos = {path.stem: path for path in root.rglob(f"WIDER_{part}/images/*/*.jpg")}
            table = loadmat(labels)
            columns = [
                table[key][:, 0] for key in ("file_list", "face_bbx_list", "invalid_label_list")
            ]
            for event in zip(*columns):
                for (stem,), boxes, invalid in zip(*(column[:, 0] for column in event)):
                    if stem in photos:
                        path = photos[stem]
                        split = split_by_name(path.name) if part == "val" else "train"
                        rows = [
                            dict(zip(BOX, (x - 0.5, y - 0.5, x + w - 0.5, y + h - 0.5)))
                            | {"ignore": int(flag)}
                            for (x, y, w, h), flag in zip(boxes.tolist(), invalid.ravel())
                            if w > 0 and h > 0
                        ]
                        yield path.name, path.read_bytes(), scene_rows(rows, split)
