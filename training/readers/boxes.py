"""Scenes from a folder of photos: with Pascal VOC boxes, or with no face at all."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import click
import cv2

from headpose_ros.errors import HeadPoseError
from headpose_ros.sources.folders import files_under
from headpose_ros.sources.photos import PHOTO_SUFFIXES, read_photo
from training.packs.labels import BOX
from training.packs.pack import Photo
from training.readers.common import encoded, scene_rows, split_by_name

LONGEST_SIDE = 1024


def _photos(root: Path) -> list[Path]:
    return [path for path in files_under(root) if path.suffix.lower() in PHOTO_SUFFIXES]


def _scene(name: str, image: cv2.typing.MatLike, boxes: list[list[float]]) -> Photo:
    scale = min(1.0, LONGEST_SIDE / max(image.shape))
    stored = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    rows: list[dict] = [dict(zip(BOX, (edge * scale for edge in box))) for box in boxes]
    return name, encoded(stored), scene_rows(rows, split_by_name(name))


def read_empty(root: Path) -> Iterator[Photo]:
    for path in _photos(root):
        yield _scene(path.relative_to(root).as_posix(), read_photo(path).bgr, [])


def read_voc(root: Path) -> Iterator[Photo]:
    """Every object is a face. A photo and its XML file share a stem, in any folders."""
    notes = {path.stem: path for path in files_under(root) if path.suffix.lower() == ".xml"}
    for path in _photos(root):
        if path.stem not in notes:
            continue
        size, boxes = _annotation(notes[path.stem])
        image = read_photo(path).bgr
        if size != image.shape[1::-1]:
            click.echo(f"{path}: its boxes are for another size, so it is left out.", err=True)
            continue
        yield _scene(path.name, image, [b for b in boxes if b[2] > b[0] and b[3] > b[1]])


def _annotation(path: Path) -> tuple[tuple[float, ...], list[list[float]]]:
    try:
        tree = ElementTree.parse(path)
        size = tuple(float(tree.findtext(f"size/{side}", "")) for side in ("width", "height"))
        return size, [
            [float(box.findtext(edge, "")) for edge in ("xmin", "ymin", "xmax", "ymax")]
            for box in tree.iterfind("object/bndbox")
        ]
    except (ElementTree.ParseError, ValueError):
        raise HeadPoseError(
            f"{path} is not Pascal VOC with a size and whole boxes. Mend or remove it."
        ) from None
