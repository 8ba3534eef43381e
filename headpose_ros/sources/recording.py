"""What photos, videos and bags have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.rotations import Transform
from headpose_ros.imaging.decoded import Display
from headpose_ros.imaging.frame import Frame

if TYPE_CHECKING:
    from headpose_ros.tracking.head import Head
    from headpose_ros.tracking.tracker import HeadTracker

# Is told of damage that reading can get past.
Report = Callable[[str], None]


class Decoded(NamedTuple):
    # A PyAV VideoFrame.
    frame: Any
    display: Display


class Shot(NamedTuple):
    """A frame, and all that belongs to it."""

    number: int
    # Its stamp, which a float could not hold exactly.
    nanoseconds: int
    frame: Frame
    frame_id: str = ""
    # When it came, in seconds on the receiver's own clock.
    received: float = 0.0
    camera: Camera | None = None
    depth: np.ndarray | None = None
    # The poses of tf frames in the camera's optical frame.
    transforms: Mapping[str, Transform] = MappingProxyType({})
    # Whether the camera has been repeating this picture, so that it tells nothing of the present.
    frozen: bool = False
    # What a recorded frame lacks.
    doubts: tuple[str, ...] = ()
    # A video's frame as it was decoded, for writing it again with no change of colours.
    decoded: Decoded | None = None

    @property
    def stamp(self) -> float:
        return self.nanoseconds / 1e9

    def tracked_by(self, tracker: HeadTracker) -> list[Head]:
        heads = tracker.update(
            self.frame,
            self.stamp,
            self.camera,
            depth=self.depth,
            frames=self.transforms,
            received=self.received,
        )
        if tracker.was_late:
            raise HeadPoseError(
                "Its stamp is before that of the frame before it. Check the camera's clock."
            )
        return heads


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
