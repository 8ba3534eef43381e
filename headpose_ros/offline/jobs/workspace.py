"""A run's scratch folder. Through it, workers on any machine tell progress and learn of a stop."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from headpose_ros.errors import HeadPoseError

POLL_SECONDS = 0.2
# Work goes on while this file is there.
_GO = "go"
_PROGRESS = "progress"
_STOP = "stop"


class WrongWorkerError(HeadPoseError):
    """No job could give the right result there, so it ends the run."""


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def open(self) -> None:
        (self.folder / _PROGRESS).mkdir()
        (self.folder / _GO).touch()

    def stop(self) -> None:
        with suppress(OSError):  # The workers then take the run for abandoned.
            (self.folder / _STOP).touch()
        (self.folder / _GO).unlink(missing_ok=True)

    @property
    def is_stopped(self) -> bool:
        return not (self.folder / _GO).exists()

    @property
    def is_abandoned(self) -> bool:
        """Stopped without a word, as when the command is killed and its folder is cleared."""
        return self.is_stopped and not (self.folder / _STOP).exists()

    def draft(self, number: int) -> Path:
        return self.folder / str(number)

    def frames_under_way(self) -> int:
        """Those of the jobs that have told of theirs, and are not yet forgotten."""
        total = 0
        for file in (self.folder / _PROGRESS).iterdir():
            with suppress(OSError, ValueError):  # It is being written.
                total += int(file.read_text())
        return total

    def tell(self, draft: Path, frames: int) -> None:
        with suppress(OSError):  # Only the progress bar would miss it.
            (self.folder / _PROGRESS / draft.name).write_text(str(frames))

    def forget(self, draft: Path) -> None:
        (self.folder / _PROGRESS / draft.name).unlink(missing_ok=True)


class Pulse:
    """A worker's side of the workspace. It touches the disk a few times a second."""

    def __init__(self, draft: Path) -> None:
        self._draft, self._workspace = draft, Workspace(draft.parent)
        self._due = time.monotonic() + POLL_SECONDS
        self.is_stopped = self._workspace.is_stopped

    def beat(self, frames: int) -> None:
        if time.monotonic() >= self._due:
            self._workspace.tell(self._draft, frames)
            self.is_stopped = self._workspace.is_stopped
            if self.is_stopped and self._workspace.is_abandoned:
                # Ending in good order would put a cut-off video in an output's place.
                raise WrongWorkerError("The command that gave this job has gone. Run it again.")
            self._due = time.monotonic() + POLL_SECONDS
