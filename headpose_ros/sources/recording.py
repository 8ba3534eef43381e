"""What photos, videos and bags have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.frame import Frame

# Is told of damage that reading can get past.
Report = Callable[[str], None]


class Shot(NamedTuple):
    number: int
    stamp: float
    frame: Frame
    camera: Camera | None = None
    depth: np.ndarray | None = None
    frame_id: str = ""
    # A bag's own stamp, which a float cannot hold exactly.
    nanoseconds: int | None = None


def refuse(problem: str) -> None:
    raise HeadPoseError(problem)


class Recording(Protocol):
    @property
    def path(self) -> Path: ...

    def length(self) -> int:
        """About how many frames it has; 0 if that is unknown."""

    def rate(self) -> float:
        """About how many come each second."""

    def shots(self, report: Report = refuse) -> Iterator[Shot]: ...
