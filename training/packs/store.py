"""Decoded pictures in a memory-mapped scratch file, so that data larger than memory streams."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path

import numpy as np


class ImageStore:
    """The file has no name, so it is gone when the process ends, however that happens."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._entries: list[tuple[int, tuple[int, ...]]] = []
        self._size = 0
        self._mapped: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, image: np.ndarray) -> int:
        self._entries.append((self._size, image.shape))
        self._file.seek(self._size)
        self._size += self._file.write(image.tobytes())
        # A forked worker must find it in the file.
        self._file.flush()
        self._mapped = None
        return len(self._entries) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        if self._mapped is None:
            self._mapped = np.asarray(np.memmap(self._file, np.uint8, "r"))
        start, shape = self._entries[index]
        return self._mapped[start : start + math.prod(shape)].reshape(shape)
