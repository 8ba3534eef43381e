"""From the paths that a user names to the recordings in them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.sources.bag_storage import BAG_SUFFIXES, in_natural_order
from headpose_ros.sources.bags import Bag
from headpose_ros.sources.photos import PHOTO_SUFFIXES, Photo
from headpose_ros.sources.recording import Recording
from headpose_ros.sources.videos import VIDEO_SUFFIXES, Video
from headpose_ros.support.secrecy import is_url, public_name


def files_under(folder: Path) -> list[Path]:
    """All but hidden files, such as the "._" ones that macOS leaves on a drive."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return in_natural_order(files)


def _bag_of(file: Path) -> Path | None:
    """A ROS 2 bag is a folder. Its parts are named after it, with or without a metadata.yaml."""
    name = file.name.lower().removesuffix(".zstd")
    if Path(name).suffix not in BAG_SUFFIXES:
        return None
    is_part = (file.parent / "metadata.yaml").exists() or (
        file.stem.rpartition("_")[0] == file.resolve().parent.name
        and file.stem.rpartition("_")[2].isdecimal()
    )
    return file.parent if is_part and not name.endswith(".bag") else file


def _recordings(path: Path, as_bag: Callable[[Path], Bag]) -> Iterator[Recording]:
    if is_url(str(path)) and not path.exists():
        raise HeadPoseError(
            f"{public_name(str(path))} is a stream, not a recording. Record it first, or give it "
            "to the node as source."
        )
    if not path.is_dir():
        if path.name == "metadata.yaml" or path.suffix == ".zstd":
            yield as_bag(path.parent)
        elif path.suffix.lower() in BAG_SUFFIXES:
            yield as_bag(path)
        else:
            yield Photo(path) if path.suffix.lower() in PHOTO_SUFFIXES else Video(path)
        return
    for file in files_under(path):
        if bag := _bag_of(file):
            yield as_bag(bag)
        elif file.suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES:
            yield from _recordings(file, as_bag)


def find_recordings(paths: Iterable[Path], as_bag: Callable[[Path], Bag] = Bag) -> list[Recording]:
    """Each once, in order. Stray files in folders are passed over."""
    found = (recording for path in paths for recording in _recordings(path, as_bag))
    return list(dict.fromkeys(found))
