"""What RViz shows: a head, its gaze and a label for each person, and the targets by name."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from headpose_ros.drawing.annotation import GAZE_COLOUR, colour_of
from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import IDENTITY, Quaternion, Vector
from headpose_ros.geometry.shapes import Direction, Rectangle, Sphere, direction_of
from headpose_ros.messages.gaze import gaze_orientation
from headpose_ros.messages.result import New, Result, set_xyz, set_xyzw
from headpose_ros.tracking.head import Head

ARROW, CUBE, SPHERE, LINE_STRIP, TEXT, MESH = 0, 1, 2, 4, 9, 10
DELETE = 2
# Markers also go by themselves, should the node stop.
LIFETIME_SECONDS = 2
# A busy RViz skips messages, so a deletion is sent this many times.
DELETIONS = 10
MESHES = "package://headpose_ros/meshes"
# The layout's view is from this many metres behind the camera. Text grows with its distance from
# there, by this much, so that all labels look equally large.
VIEW_BEHIND, TEXT_HEIGHT_A_METRE = 1.5, 0.026
# A zone has no place, so its outline is drawn this many metres from the primary head.
ZONE_DISTANCE = 0.45
_GAZE_RAY = (rotations.ZERO, (0.4, 0.0, 0.0))
_FACED, _IDLE = (0, 200, 145), (170, 170, 170)
_WHITE, _DARK, _RED = (255, 255, 255), (62, 44, 34), (255, 40, 40)


@dataclass(kw_only=True)
class _Shape:
    namespace: str
    id: int
    kind: int
    position: Sequence[float]
    colour: Sequence[int]
    orientation: Sequence[float] = IDENTITY
    size: Sequence[float] = (1.0, 1.0, 1.0)
    opacity: float = 1.0
    text: str = ""
    mesh: str = ""
    points: Sequence[Vector] = ()
    # Empty for the camera's.
    frame: str = ""


def _text_size(depth: float) -> Vector:
    height = TEXT_HEIGHT_A_METRE * (VIEW_BEHIND + max(depth, -VIEW_BEHIND / 2))
    return height, height, height


def _head_shapes(head: Head, face_id: str, up: Vector) -> Iterator[_Shape]:
    number, position = head.id % 2**31, head.position.tolist()
    placed: dict[str, Any] = {
        "id": number,
        "position": position,
        "orientation": head.orientation.tolist(),
    }
    skin, features = f"{MESHES}/head.obj", f"{MESHES}/features.obj"
    yield _Shape(namespace="head", kind=MESH, mesh=skin, colour=colour_of(head.id), **placed)
    yield _Shape(namespace="features", kind=MESH, mesh=features, colour=_DARK, **placed)
    yield _Shape(namespace="nose", kind=ARROW, size=(0.2, 0.007, 0.007), colour=_RED, **placed)
    if head.gaze is not None:
        looking: dict[str, Any] = placed | {
            "orientation": gaze_orientation(head),
            "colour": GAZE_COLOUR,
        }
        # A line is not lit, so it stays bright when it points at the viewer. An arrow goes dark.
        yield _Shape(
            namespace="gaze", kind=LINE_STRIP, points=_GAZE_RAY, size=(0.007, 1.0, 1.0), **looking
        )
    # RViz draws a space as a very wide gap.
    lines = [f"{face_id}:{head.attention}", f">{head.target}"]
    if head.eyes_shut:
        lines.append("eyes_shut")
    size = _text_size(position[2])
    yield _Shape(
        namespace="label",
        id=number,
        kind=TEXT,
        position=rotations.add(position, up, 0.16 + size[2] * len(lines) / 2),
        size=size,
        colour=_WHITE,
        text="\n".join(lines),
    )


def _name_shape(name: str, depth: float, **placed: Any) -> _Shape:
    size = rotations.scale(_text_size(min(depth, 3.0)), 0.75)
    return _Shape(namespace="target_name", kind=TEXT, text=name, size=size, **placed)


def _solid_shapes(target: Sphere | Rectangle, **style: Any) -> Iterator[_Shape]:
    placed: dict[str, Any] = {"position": target.position, "frame": target.frame, **style}
    if isinstance(target, Sphere):
        diameter = max(2 * target.radius, 0.01)
        body: dict[str, Any] = {"kind": SPHERE, "size": (diameter, diameter, diameter)}
    else:
        body = {"kind": CUBE, "size": (*target.size, 0.005), "orientation": target.orientation}
    # Faint, since targets often stand between the viewer and the people.
    yield _Shape(namespace="target", opacity=0.25, **body, **placed)
    depth = math.hypot(*target.position) if target.frame else target.position[2]
    yield _name_shape(target.name, depth, **placed)


@lru_cache(maxsize=64)
def _outline(zone: Direction) -> list[Vector]:
    """Around an eye at the origin of an upright optical frame. Only top and bottom curve."""
    (yaw, pitch), (wide, high) = zone.angles, zone.spread
    yaws = [yaw + wide * step / 3 for step in range(-3, 4)]
    top = [direction_of(along, pitch - high) for along in yaws]
    bottom = [direction_of(along, pitch + high) for along in reversed(yaws)]
    return [rotations.scale(point, ZONE_DISTANCE) for point in (*top, *bottom, top[0])]


def _zone_shapes(zone: Direction, eye: Vector, mount: Quaternion, **style: Any) -> Iterator[_Shape]:
    yield _Shape(
        namespace="zone",
        kind=LINE_STRIP,
        position=eye,
        orientation=mount,
        points=_outline(zone),
        size=(0.004, 1.0, 1.0),
        **style,
    )
    centre = rotations.add(eye, rotations.rotate(mount, direction_of(*zone.angles)), ZONE_DISTANCE)
    yield _name_shape(zone.name, centre[2], position=centre, **style)


def _shapes(result: Result) -> Iterator[_Shape]:
    mount = result.settings.mount
    up = rotations.rotate(mount, (0.0, -1.0, 0.0))
    for head, face_id in zip(result.heads, result.face_ids):
        yield from _head_shapes(head, face_id, up)
    faced = {head.target for head in result.heads}
    for number, target in enumerate(result.settings.targets):
        style: dict[str, Any] = {"id": number, "colour": _FACED if target.name in faced else _IDLE}
        if isinstance(target, Direction):
            if result.heads:
                yield from _zone_shapes(target, result.heads[0].position.tolist(), mount, **style)
        # RViz would turn red over a frame that it cannot find. Diagnostics name that frame.
        elif not target.frame or target.frame in result.known_frames:
            yield from _solid_shapes(target, **style)


class Markers:
    """Remembers what is on show, to take away the markers of those who leave."""

    def __init__(self) -> None:
        self._lately_shown: deque[set[tuple[str, int]]] = deque(maxlen=DELETIONS)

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
            marker.type, marker.text, marker.mesh_resource = shape.kind, shape.text, shape.mesh
            # Unlocked, a marker fails whenever tf is a moment late.
            marker.frame_locked, marker.lifetime.sec = True, LIFETIME_SECONDS
            set_xyz(marker.pose.position, shape.position)
            set_xyzw(marker.pose.orientation, shape.orientation)
            set_xyz(marker.scale, shape.size)
            marker.color.r, marker.color.g, marker.color.b = (level / 255 for level in shape.colour)
            marker.color.a = shape.opacity
            for point in shape.points:
                marker.points.append(new("geometry_msgs/Point"))
                set_xyz(marker.points[-1], point)
        for gone in sorted(set().union(*self._lately_shown) - shown):
            add(*gone).action = DELETE
        self._lately_shown.append(shown)
