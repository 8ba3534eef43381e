"""A bag's transforms, replayed into the same tree that the node judges live ones with."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import Transform
from headpose_ros.sources.image_messages import nanoseconds_of
from headpose_ros.sources.transforms import TransformTree

TF_MESSAGE, OLD_TF_MESSAGE = "tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"
# rosbags has no such type for ROS 1.
ROS1_DEFINITION = "geometry_msgs/TransformStamped[] transforms"
# As long as tf2 keeps them.
KEPT_NANOSECONDS = 10 * 10**9
# A link that is set back by more than this belongs to a recording that starts again.
RESTART_NANOSECONDS = 10**9
_time_of = itemgetter(0)


def tf_topics(topics: Iterable[tuple[str, str]], images: str) -> list[str]:
    """Those of the camera's own robot: /tf and /tf_static, also in a namespace above the camera."""
    chosen = []
    for topic, kind in topics:
        namespace, _, name = topic.lstrip("/").rpartition("/")
        is_above = not namespace or images.lstrip("/").startswith(f"{namespace}/")
        if kind in (TF_MESSAGE, OLD_TF_MESSAGE) and name in ("tf", "tf_static") and is_above:
            chosen.append(topic)
    return chosen


def is_static(topic: str) -> bool:
    return topic.endswith("tf_static")


def _pose_of(link: Any) -> Transform | None:
    """None for one that tf2 would refuse."""
    t, q = link.transform.translation, link.transform.rotation
    length = math.hypot(q.x, q.y, q.z, q.w)
    if not (math.isfinite(t.x + t.y + t.z) and abs(length - 1) < 0.01):
        return None
    return Transform((t.x, t.y, t.z), (q.x / length, q.y / length, q.z / length, q.w / length))


class RecordedTf:
    def __init__(self) -> None:
        self.tree = TransformTree(self._lookup)
        # By parent and child. Moving links are in the order of their stamps.
        self._static: dict[tuple[str, str], Transform] = {}
        self._moving: dict[tuple[str, str], list[tuple[int, Transform]]] = {}

    def add(self, message: Any, static: bool) -> None:
        for link in message.transforms:
            ends = link.header.frame_id.lstrip("/"), link.child_frame_id.lstrip("/")
            pose = _pose_of(link)
            if pose is None:
                continue
            if static:
                self._static[ends] = pose
                self.tree.note(*ends, None)
            else:
                self._add_moving(ends, nanoseconds_of(link.header.stamp), pose)

    def _add_moving(self, ends: tuple[str, str], time: int, pose: Transform) -> None:
        known = self._moving.get(ends)
        if known and time < known[-1][0] - RESTART_NANOSECONDS:
            known.clear()
            self.tree.forget_link(ends[1])
        known = self._moving.setdefault(ends, [])
        bisect.insort(known, (time, pose), key=_time_of)
        del known[: bisect.bisect_left(known, known[-1][0] - KEPT_NANOSECONDS, key=_time_of)]
        self._static.pop(ends, None)
        self.tree.note(*ends, time)

    def _lookup(self, parent: str, child: str, time: int) -> Transform | None:
        if (parent, child) in self._static:
            return self._static[parent, child]
        known = self._moving.get((parent, child), [])
        index = bisect.bisect_left(known, time, key=_time_of)
        if index < len(known) and known[index][0] == time:
            return known[index][1]
        if not 0 < index < len(known):
            return None
        (began, first), (ended, second) = known[index - 1 : index + 1]
        share = (time - began) / (ended - began)
        turn = rotations.difference(first.rotation, second.rotation)
        return Transform(
            rotations.lerp(first.translation, second.translation, share),
            rotations.turned(first.rotation, turn, share),
        )
