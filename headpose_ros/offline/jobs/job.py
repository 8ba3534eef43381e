"""One input's work, as it is handed to a worker, and what comes back."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from headpose_ros.geometry.camera import Camera
from headpose_ros.offline.jobs.origin import Origin, model_files
from headpose_ros.offline.jobs.results import ALL_PARTS, FORMAT_VERSION, Record, read_record
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.sources.photos import Photo, PhotoSequence
from headpose_ros.sources.recording import Recording


@dataclass
class Outcome:
    record: Record
    # Where its tables are. None if no frame was read.
    folder: Path | None = None
    was_done_before: bool = False
    # A photo's annotated JPEG. It is not put in a file, which a kill would leave behind.
    slide: bytes = b""


@dataclass(frozen=True, kw_only=True)
class Job:
    # The input, as the user named it.
    source: str
    recording: Recording
    settings: TrackerSettings
    camera: Camera | None
    origin: Origin
    # Which tables to write.
    parts: frozenset[str]
    thumbnails: bool
    # Where the annotated video goes. A photo's slide is handed back, for one video of them all.
    video: Path | None
    # Where results are written, inside the run's workspace; and where whole ones are kept.
    draft: Path
    kept: Path | None

    @property
    def is_photo(self) -> bool:
        return isinstance(self.recording, Photo)

    def for_any_machine(self) -> Job:
        """A worker elsewhere has another working folder, and another home."""
        models: dict = {
            name: os.path.abspath(os.path.expanduser(path))
            for name, path in model_files(self.settings).items()
        }
        return replace(
            self,
            recording=_with_full_paths(self.recording),
            settings=replace(self.settings, **models),
            video=self.video and self.video.absolute(),
        )

    def fingerprint(self) -> str:
        """It changes with the input, and with anything that could change the input's results."""
        unnamed: dict = dict.fromkeys(model_files(self.settings), "")
        facts = (
            FORMAT_VERSION,
            self.origin.version,
            [model.sha256 for model in self.origin.models],
            replace(self.settings, threads=1, **unnamed),
            self.camera,
            _with_full_paths(self.recording),
            [_size_and_time(file) for file in _files_of(self.recording)],
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def earlier_outcome(self) -> Outcome | None:
        """What an earlier run left, if it is all that this job would give."""
        record = read_record(self.kept) if self.kept else None
        if not self.kept or not record or record.fingerprint != self.fingerprint():
            return None
        needed = sorted(ALL_PARTS)
        if self.video:
            needed.append(str(self.video.resolve()))
        if not record.is_whole(self.kept, needed) or self.thumbnails > record.has_thumbnails:
            return None
        return Outcome(record, self.kept, was_done_before=True)


def _files_of(recording: Recording) -> list[Path]:
    if isinstance(recording, PhotoSequence):
        return list(recording.files)
    return sorted(recording.path.glob("*")) if recording.path.is_dir() else [recording.path]


def _size_and_time(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:  # Reading it will say why.
        return None
    return status.st_size, status.st_mtime_ns


def full_path(path: Path) -> Path:
    """Only folders are resolved, since a link's own suffix says what kind of file it is."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _with_full_paths(recording: Recording) -> Recording:
    if isinstance(recording, PhotoSequence):
        recording = replace(recording, files=tuple(map(full_path, recording.files)))
    return replace(recording, path=full_path(recording.path))  # type: ignore[type-var]
