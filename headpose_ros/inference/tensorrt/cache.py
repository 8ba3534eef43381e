"""Engines on disk. Each file starts with a digest of what it is for and of what it holds."""

from __future__ import annotations

import hashlib
import logging
import os
import re
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.model import Model
from headpose_ros.support.files import OutputError, atomic_path

_log = logging.getLogger(__name__)
# Raise this when engines are built differently.
_LAYOUT = 2
_DIGEST_BYTES = 32


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("HEADPOSE_CACHE") or Path(home) / "headpose_ros")


class CacheEntry:
    def __init__(self, model: Model, gpu: str, tensorrt_version: str, precision: str) -> None:
        self._key = f"{model.digest[:16]} {gpu} {tensorrt_version} {precision} {_LAYOUT}"
        self.path = cache_folder() / (re.sub(r"[^\w.]+", "-", self._key) + ".engine")

    def _digest(self, plan: bytes) -> bytes:
        return hashlib.sha256(self._key.encode() + plan).digest()

    def read(self) -> bytes | None:
        """None when there is no file. TensorRT is never shown a damaged or foreign one."""
        try:
            stored = self.path.read_bytes()
        except OSError:
            return None
        plan = stored[_DIGEST_BYTES:]
        if stored[:_DIGEST_BYTES] != self._digest(plan):
            raise HeadPoseError("it is cut short, or was made for another model, GPU or TensorRT")
        return plan

    def write(self, plan: bytes) -> None:
        try:
            with atomic_path(self.path) as partial:
                partial.write_bytes(self._digest(plan) + plan)
        except OutputError as error:
            _log.warning(
                "%s Every start builds the engine again. Set HEADPOSE_CACHE to a writable folder.",
                error,
            )
