"""What RViz shows: a head, a gaze arrow and a label for each person, and the targets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from headpose_ros.drawing.annotation import colour_of
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY
from headpose_ros.geometry.shapes import Sphere
from headpose_ros.messages.result import HEAD_SIZE, New, Result, head_centre, set_xyz, set_xyzw

ARROW, CUBE, SPHERE, TEXT = 0, 1, 2, 9
DELETE = 2
# Markers also go by themselves, should the camera or the node stop.
LIFETIME_SECONDS = 2
_FACED, _IDLE = (0, 200, 145), (170, 170, 170)


class _Shape(NamedTuple):
    namespace: str
    id: int
    kind: int
    position: Sequence[float]
    orientation: Sequence[float]
    size: Sequence[float]
    colour: Sequence[int]
    opacity: float = 1.0
    text: str = ""
    frame: str = ""


def _shapes(result: Result) -> Iterator[_Shape]:
    up = rotations.rotate(result.settings.mount, (0.0, -1.0, 0.0))
    for head, face_id in zip(result.heads, result.face_ids):
        number, colour, centre = head.id % 2**31, colour_of(head.id), head_centre(head)
        position, orientation = head.position.tolist(), head.orientation.tolist()
        yield _Shape("head", number, SPHERE, centre, orientation, HEAD_SIZE, colour, 0.85)
        yield _Shape(
            "gaze", number, ARROW, position, orientation, (0.35, 0.015, 0.015), (255, 40, 40)
        )
        above, text = rotations.add(position, up, 0.18), f"{face_id}:{head.attention}>{head.target}"
        yield _Shape("label", number, TEXT, above, IDENTITY, (0.05,) * 3, (255,) * 3, text=text)
    faced = {head.target for head in result.heads}
    for number, target in enumerate(result.settings.targets):
        if isinstance(target, Sphere):
            kind, orientation, size = SPHERE, IDENTITY, (max(2 * target.radius, 0.01),) * 3
        else:
            kind, orientation, size = CUBE, target.orientation, (*target.size, 0.005)
        colour, frame = _FACED if target.name in faced else _IDLE, target.frame
        yield _Shape(
            "target", number, kind, target.position, orientation, size, colour, 0.5, "", frame
        )


class Markers:
    """Remembers what is on show, to take away the markers of those who leave."""

    def __init__(self) -> None:
        self._shown: set[tuple[str, int]] = set()

    def fill(self, message: Any, result: Result, new: New) -> None:
        def add(namespace: str, number: int, frame: str = "") -> Any:
            marker = new("visualization_msgs/Marker")
            marker.header.stamp = result.header.stamp
            marker.header.frame_id = frame or result.header.frame_id
            marker.ns, marker.id = namespace, number
            message.markers.append(marker)
            return marker

        shown = set()
        for shape in _shapes(result):
            shown.add((shape.namespace, shape.id))
            marker = add(shape.namespace, shape.id, shape.frame)
            marker.type, marker.text, marker.lifetime.sec = shape.kind, shape.text, LIFETIME_SECONDS
            set_xyz(marker.pose.position, shape.position)
            set_xyzw(marker.pose.orientation, shape.orientation)
            set_xyz(marker.scale, shape.size)
            marker.color.r, marker.color.g, marker.color.b = (level / 255 for level in shape.colour)
            marker.color.a = shape.opacity
        for gone in sorted(self._shown - shown):
            add(*gone).action = DELETE
        self._shown = shown
