"""From the paths that a user names to the recordings in them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.sources.bags.bag import Bag
from headpose_ros.sources.bags.storage import BAG_SUFFIXES, in_natural_order
from headpose_ros.sources.photos import PHOTO_SUFFIXES, Photo, PhotoSequence
from headpose_ros.sources.recording import Recording, Report, refuse
from headpose_ros.sources.videos import VIDEO_SUFFIXES, Video
from headpose_ros.support.secrecy import is_url, public_name


def files_under(folder: Path, report: Report = refuse) -> list[Path]:
    """All but hidden files, such as the "._" ones that macOS leaves on a drive."""

    def unreadable(error: OSError) -> None:
        report(f"Cannot read the folder {error.filename}: {error.strerror}. Check its permissions.")

    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        # A link may lead back to a folder above it.
        if Path(parent).resolve() in visited:
            folders.clear()
            continue
        visited.add(Path(parent).resolve())
        shown = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        # A folder goes by its own name, where it has one here, rather than by a link's.
        folders[:] = sorted(shown, key=lambda name: Path(parent, name).is_symlink())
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


@dataclass
class Finder:
    """`passed_over` collects the files in folders that are not taken."""

    as_bag: Callable[[Path], Bag] = Bag
    # With a rate, the photos of each folder are the frames of one video.
    photo_rate: float | None = None
    is_earlier_output: Callable[[Recording], bool] = lambda recording: False
    report: Report = refuse
    passed_over: list[Path] = field(default_factory=list)

    def find(self, paths: Iterable[Path]) -> list[Recording]:
        """Each once, in order."""
        found: list[Recording] = []
        for path in paths:
            found += self._in_folder(path) if path.is_dir() else [self._of_file(path)]
        found = list(dict.fromkeys(found))
        return _with_sequences(found, self.photo_rate) if self.photo_rate else found

    def _of_file(self, path: Path) -> Recording:
        if is_url(str(path)) and not path.exists():
            raise HeadPoseError(
                f"{public_name(str(path))} is a stream, not a recording. Record it first, or give "
                "it to the node as source."
            )
        if path.name == "metadata.yaml" or path.suffix == ".zstd":
            return self.as_bag(path.parent)
        if path.suffix.lower() in BAG_SUFFIXES:
            return self.as_bag(path)
        return Photo(path) if path.suffix.lower() in PHOTO_SUFFIXES else Video(path)

    def _in_folder(self, folder: Path) -> Iterator[Recording]:
        for file in files_under(folder, self.report):
            recording: Recording | None = None
            if bag := _bag_of(file):
                recording = self.as_bag(bag)
            elif file.suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES:
                recording = self._of_file(file)
            if recording and not self.is_earlier_output(recording):
                yield recording
            elif file.name != "metadata.yaml":
                self.passed_over.append(file)


def _with_sequences(found: list[Recording], rate: float) -> list[Recording]:
    by_folder: dict[Path, list[Path]] = {}
    for recording in found:
        if isinstance(recording, Photo):
            by_folder.setdefault(recording.path.parent, []).append(recording.path)
    sequences = [
        PhotoSequence(folder, tuple(in_natural_order(files)), rate)
        for folder, files in by_folder.items()
    ]
    return [*sequences, *(recording for recording in found if not isinstance(recording, Photo))]


def find_recordings(paths: Iterable[Path]) -> list[Recording]:
    return Finder().find(paths)
