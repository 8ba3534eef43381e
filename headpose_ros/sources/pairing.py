"""Pairs each frame with its stamp, calibration, depth and transforms, live and from a bag."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.frame import Frame
from headpose_ros.sources.image_messages import (
    depth_from_message,
    frame_from_message,
    nanoseconds_of,
)
from headpose_ros.sources.lens import Lens
from headpose_ros.sources.recording import Shot
from headpose_ros.sources.transforms import TransformTree

# In seconds. A depth image further than the tolerance from a frame is not used with it.
DEPTH_TOLERANCE = 0.1
# A frame waits this long for its depth, unless one this close is there already.
DEPTH_WAIT, DEPTH_CLOSE_ENOUGH = 0.1, 0.02
# No frame waits for a depth topic that has been silent for this long.
DEPTH_SILENCE = 1.0
FROZEN = (
    "The camera is frozen: it repeats one picture, so no head is reported. Restart it; or, for a "
    "still picture, set frozen_seconds to 0."
)


class Arrival(NamedTuple):
    """When a message came."""

    # By the clock that stamps are in. It stands in for a stamp of zero.
    nanoseconds: int
    # By a clock that never jumps or pauses.
    seconds: float


class _Depth(NamedTuple):
    stamp: float
    image: np.ndarray


class Pairing:
    """Give it messages as they come. It calls `deliver` with each frame, in that order.

    `doubt` is told what a frame lacks. `frozen_seconds` and `tf_frames` may change at any time.
    """

    def __init__(
        self,
        lens: Lens,
        deliver: Callable[[Shot], None],
        doubt: Callable[[str], object],
        *,
        depth_topic: str = "",
        default_frame_id: str = "",
        transforms: TransformTree | None = None,
    ) -> None:
        self.lens, self._deliver, self._doubt = lens, deliver, doubt
        self._depth_topic, self._default_frame_id = depth_topic, default_frame_id
        self._transforms = transforms
        self.frozen_seconds = 0.0
        self.tf_frames: Sequence[str] = ()
        self._numbers = itertools.count()
        self.forget()

    def forget(self) -> None:
        self._depths: deque[_Depth] = deque(maxlen=8)
        self._depth_heard_at: float | None = None
        self._waiting: Shot | None = None
        self._first_of_its_picture: Shot | None = None

    @property
    def is_waiting(self) -> bool:
        """If so, call `release` after `DEPTH_WAIT`, in case nothing more comes."""
        return self._waiting is not None

    def add_image(self, message: Any, arrival: Arrival) -> None:
        try:
            frame = frame_from_message(message)
        except HeadPoseError:
            # A bad frame keeps its number, so that the others match their messages.
            next(self._numbers)
            raise
        self.add_frame(frame, arrival, message.header)

    def add_frame(self, frame: Frame, arrival: Arrival, header: Any = None) -> None:
        self.release()
        nanoseconds = nanoseconds_of(header.stamp) if header else 0
        # tf2 refuses the leading slash that cameras from ROS 1 still send.
        frame_id = header.frame_id.lstrip("/") if header else ""
        self._waiting = Shot(
            number=next(self._numbers),
            nanoseconds=nanoseconds or arrival.nanoseconds,
            frame=frame,
            frame_id=frame_id or self._default_frame_id,
            received=arrival.seconds,
        )
        if not self._depth_may_follow(self._waiting):
            self.release()

    def add_depth(self, message: Any, arrival: Arrival) -> None:
        stamp = (nanoseconds_of(message.header.stamp) or arrival.nanoseconds) / 1e9
        self._depths.append(_Depth(stamp, depth_from_message(message)))
        self._depth_heard_at = arrival.seconds
        if self._waiting and stamp > self._waiting.stamp - DEPTH_CLOSE_ENOUGH:
            self.release()

    def release(self) -> None:
        """Delivers the frame that is waiting, with what there is."""
        shot, self._waiting = self._waiting, None
        if shot is None:
            return
        if doubt := self.lens.doubt(shot.received):
            self._doubt(doubt)
        poses = {}
        if self._transforms and self.tf_frames:
            poses = self._transforms.poses(
                self.tf_frames, shot.frame_id, shot.nanoseconds, self._doubt
            )
        self._deliver(
            shot._replace(
                camera=self.lens.camera,
                depth=self._depth_for(shot),
                transforms=poses,
                frozen=self._is_frozen(shot),
            )
        )

    def _depth_may_follow(self, shot: Shot) -> bool:
        if not self._depth_topic:
            return False
        if self._depth_heard_at is None:
            self._depth_heard_at = shot.received
        is_silent = shot.received - self._depth_heard_at > DEPTH_SILENCE
        return not is_silent and self._nearest_depth(shot, DEPTH_CLOSE_ENOUGH) is None

    def _nearest_depth(self, shot: Shot, within: float) -> np.ndarray | None:
        if not self._depths:
            return None
        nearest = min(reversed(self._depths), key=lambda depth: abs(depth.stamp - shot.stamp))
        return nearest.image if abs(nearest.stamp - shot.stamp) <= within else None

    def _depth_for(self, shot: Shot) -> np.ndarray | None:
        depth = self._nearest_depth(shot, DEPTH_TOLERANCE)
        if self._depth_topic and depth is None:
            self._doubt(
                f"No depth image on {self._depth_topic} matches the frames' stamps, so distance "
                "comes from head size. Check that topic and its stamps."
            )
        return depth

    def _is_frozen(self, shot: Shot) -> bool:
        first = self._first_of_its_picture
        if self.frozen_seconds and first and shot.frame.repeats(first.frame):
            return shot.received - first.received >= self.frozen_seconds
        self._first_of_its_picture = shot
        return False
