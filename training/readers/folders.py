"""A user's own classes: a subfolder of pictures for each."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from headpose_ros import HeadTracker
from training.packs.pack import LABELS, Photo, write_pack
from training.readers.common import face_photo, split_by_name
from training.runtime import PHOTO_SUFFIXES, files_under, read_photo


def read_folders(root: Path) -> Iterator[Photo]:
    """Takes the nearest face of each picture, as the node's primary head would be."""
    tracker = HeadTracker(backend="cpu")
    for path in files_under(root):
        name = path.relative_to(root)
        if path.suffix.lower() not in PHOTO_SUFFIXES or len(name.parts) < 2:
            continue
        frame = read_photo(path)
        heads = tracker.estimate(frame)
        if not heads:
            click.echo(f"{path}: no face was found, so it is left out.", err=True)
            continue
        row = {"coarse": name.parts[0], "split": split_by_name(name.as_posix(), 10)}
        yield face_photo(f"{name.as_posix()}.jpg", frame.bgr, np.array(heads[0].box), None, row)


def as_pack(path: Path, scratch: Path) -> Path:
    """`path` if it is a pack. A folder of classes is made into one, at `scratch`."""
    if not path.is_dir() or (path / LABELS).exists():
        return path
    write_pack(scratch, read_folders(path))
    return scratch
