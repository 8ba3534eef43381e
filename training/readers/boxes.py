"""Scenes from a folder of photos: with Pascal VOC boxes, or with no face at all."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import click
import cv2

from headpose_ros import HeadPoseError
from training.packs.labels import BOX
from training.packs.pack import Photo
from training.readers.common import encoded, scene_rows, split_by_name
from training.runtime import PHOTO_SUFFIXES, files_under, read_photo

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


def _notes_of(photo: Path, candidates: list[Path]) -> Path:
    """Of the XML files with a photo's name, the one whose folders are most like the photo's."""

    def likeness(notes: Path) -> tuple[bool, int]:
        return notes.parent == photo.parent, len(set(notes.parent.parts) & set(photo.parent.parts))

    best, *others = sorted(candidates, key=likeness, reverse=True)
    if others and likeness(others[0]) == likeness(best):
        raise HeadPoseError(f"Both {best} and {others[0]} could be for {photo}. Remove one.")
    return best


def read_voc(root: Path) -> Iterator[Photo]:
    """Every object is a face. A photo and its XML file share a stem, in any folders."""
    notes = defaultdict(list)
    for path in files_under(root):
        if path.suffix.lower() == ".xml":
            notes[path.stem].append(path)
    photos = [path for path in _photos(root) if path.stem in notes]
    namesakes = Counter(path.stem for path in photos)
    owners: dict[Path, Path] = {}
    for path in photos:
        chosen = _notes_of(path, notes[path.stem])
        if owners.setdefault(chosen, path) != path:
            raise HeadPoseError(f"{chosen} could be for {owners[chosen]} or {path}. Remove one.")
        # The name decides the split, so it stays short wherever it can.
        name = path.name if namesakes[path.stem] == 1 else path.relative_to(root).as_posix()
        size, boxes = _annotation(chosen)
        image = read_photo(path).bgr
        if size != image.shape[1::-1]:
            click.echo(f"{path}: its boxes are for another size, so it is left out.", err=True)
            continue
        yield _scene(name, image, [b for b in boxes if b[2] > b[0] and b[3] > b[1]])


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
