"""A run's scratch folder. Through it, workers on any machine tell progress and learn of a stop."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

POLL_SECONDS = 0.2
# Work goes on while this file is there.
_GO = "go"
_PROGRESS = "progress"


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def open(self) -> None:
        (self.folder / _PROGRESS).mkdir()
        (self.folder / _GO).touch()

    def stop(self) -> None:
        (self.folder / _GO).unlink(missing_ok=True)

    @property
    def is_stopped(self) -> bool:
        return not (self.folder / _GO).exists()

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
            self._due = time.monotonic() + POLL_SECONDS
