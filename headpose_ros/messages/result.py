"""What the builders of messages work from.

They fill in blank messages by attribute, so the same code serves rclpy and bag files.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from headpose_ros.events.event import Event
from headpose_ros.geometry.rotations import Transform
from headpose_ros.messages.names import Names
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.tracking.head import Head

# Makes a blank message of a type such as "geometry_msgs/Pose".
New = Callable[[str], Any]


class Result(NamedTuple):
    """One frame's heads, the primary one first, and the face id of each."""

    header: Any
    heads: list[Head]
    face_ids: list[str]
    view_frame: str
    settings: TrackerSettings
    # The tf frames whose poses are known.
    known_frames: Collection[str] = ()
    # The monitor's news, each as a JSON object.
    events: Sequence[str] = ()
    state: str = ""


def result_of(
    names: Names,
    header: Any,
    heads: Sequence[Head],
    settings: TrackerSettings,
    *,
    events: Iterable[Event] = (),
    state: str = "",
    known_frames: Collection[str] = (),
) -> Result:
    """Wherever the tracker and the monitor name a person, this has their face id."""
    face_ids = names.faces(head.id for head in heads)

    def renamed(head: Head) -> Head:
        target = names.target(head.target, settings.targets)
        return head if target == head.target else replace(head, target=target)

    def text(event: Event) -> str:
        target = names.target(event.target, settings.targets)
        return json.dumps(event.as_dict() | {"id": names.face(event.id), "target": target})

    return Result(
        header=header,
        heads=[renamed(head) for head in heads],
        face_ids=face_ids,
        view_frame=names.view_frame,
        settings=settings,
        known_frames=known_frames,
        events=[text(event) for event in events],
        state=state,
    )


def set_xyz(message: Any, values: Sequence[float]) -> None:
    message.x, message.y, message.z = values


def set_xyzw(message: Any, values: Sequence[float]) -> None:
    message.x, message.y, message.z, message.w = values


def set_pose(pose: Any, head: Head) -> None:
    set_xyz(pose.position, head.position.tolist())
    set_xyzw(pose.orientation, head.orientation.tolist())


def head_centre(head: Head) -> Sequence[float]:
    """The middle of the skull, which lies behind the eyes."""
    return Transform(head.position.tolist(), head.orientation.tolist()).apply((-0.075, 0.0, -0.005))


# An adult's head along the face frame's axes, in metres.
HEAD_SIZE = (0.19, 0.155, 0.23)
