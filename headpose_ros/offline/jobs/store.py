"""The folder of `--out`: a subfolder for each input, and a note of the outputs made from them."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.offline.jobs.job import full_path
from headpose_ros.support.files import atomic_file, writing

_WORK, _LOCK, _OUTPUTS = ".headpose-work", ".headpose-lock", ".headpose-outputs.json"


def _state_of(output: Path) -> list[int] | None:
    """Its size and time, which show whether it was changed since."""
    if not output.exists():
        return None
    files = sorted(output.iterdir()) if output.is_dir() else [output]
    return [n for file in files for n in (file.stat().st_size, file.stat().st_mtime_ns)]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        # By path. None for one that was still to come, as when its run was killed.
        self._outputs: dict[str, list[int] | None] = {}
        with suppress(OSError, ValueError, TypeError):
            self._outputs = dict(json.loads((self.folder / _OUTPUTS).read_bytes()))

    def place_of(self, recording: Path) -> Path:
        """Inputs of one name from different folders each get their own."""
        path = full_path(recording)
        name = re.sub(r"[^\w.-]", "_", path.name).lstrip(".")[:50]
        return self.folder / f"{name}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"

    def has_made(self, output: Path) -> bool:
        """Whether an earlier run wrote it from this folder, and nobody has changed it since."""
        name = str(output.resolve())
        return name in self._outputs and self._outputs[name] in (None, _state_of(output))

    def _note(self, outputs: list[Path]) -> None:
        self._outputs |= {str(output.resolve()): _state_of(output) for output in outputs}
        with atomic_file(self.folder / _OUTPUTS) as file:
            file.write(json.dumps(self._outputs, indent=1).encode())

    @contextmanager
    def in_use(self, outputs: Iterable[Path]) -> Iterator[Path]:
        """Gives a folder for scratch files, on the same storage."""
        outputs, work = list(outputs), self.folder / _WORK
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = (self.folder / _LOCK).open("w")
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise HeadPoseError(
                    f"Another run is using {self.folder}. Wait for it, or choose another --out."
                ) from None
            except OSError:
                pass  # Some network storage has no locks.
            # What a killed run left. Its jobs on a cluster stop when this is gone.
            shutil.rmtree(work, ignore_errors=True)
            self._note(outputs)
            try:
                yield work
            finally:
                shutil.rmtree(work, ignore_errors=True)
                self._note(outputs)
