"""Renders each script once, and keeps the clip."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headpose_ros import Camera
from training.render.clips import truth_path, write_clip
from training.render.script import script_from
from training.render.studio import Studio
from training.render.textures import Backgrounds

_studio = cache(Studio)


class Film:
    """Its file is named for its script, so a changed script is filmed again."""

    def __init__(self, script: dict[str, Any], folder: Path) -> None:
        text = json.dumps(script, default=lambda array: array.tolist(), sort_keys=True)
        self._path = folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.mp4"
        if not truth_path(self._path).exists():
            folder.mkdir(parents=True, exist_ok=True)
            write_clip(self._path, _studio(), script_from(script), Backgrounds(None, "test"))
        truth = json.loads(truth_path(self._path).read_text())
        self.camera, self.truths = Camera(**truth["camera"]), truth["frames"]

    def frames(self) -> Iterator[tuple[float, np.ndarray]]:
        video = cv2.VideoCapture(str(self._path))
        for truth in self.truths:
            yield truth["stamp"], video.read()[1]
        video.release()
