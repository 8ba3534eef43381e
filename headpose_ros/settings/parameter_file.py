"""From parameter values, as the node gets them or as its file holds them, to settings."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry import rotations
from headpose_ros.geometry.shapes import AWAY, CAMERA, NONE, Direction, Rectangle, Sphere, Target
from headpose_ros.settings.declarations import (
    Declaration,
    check_names,
    checked_numbers,
    declarations,
)
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings
from headpose_ros.support.yaml_file import read_yaml

NODE_NAME = "headpose"
TARGETS = "targets."
_SHAPE_KEYS = {
    "sphere": ("frame", "position", "radius"),
    "rectangle": ("frame", "position", "size", "rpy"),
    "direction": ("angles", "spread"),
}
# A valid value for each key that a shape must have.
_STAND_INS: dict[str, dict[str, Any]] = {
    "sphere": {"position": (0, 0, 0), "radius": 1},
    "rectangle": {"position": (0, 0, 0), "size": (1, 1)},
    "direction": {"angles": (0, 0), "spread": (1, 1)},
}
_SHAPE = Declaration("", "", choices=tuple(_SHAPE_KEYS))
_LENGTH = Declaration(1.0, "", limits=(0.0, 1000.0))
_FRAME = Declaration("", "")


def is_own_parameter(name: str) -> bool:
    """ROS adds parameters of its own to every node."""
    return name not in ("use_sim_time", "start_type_description_service") and not name.startswith(
        "qos_overrides."
    )


def _fields_by_target(values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    by_target: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        if key.startswith(TARGETS):
            name, _, field = key.removeprefix(TARGETS).partition(".")
            by_target.setdefault(name, {})[field] = value
    return by_target


def unfinished_targets(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """The keys that each target still lacks. Those that it has are checked."""
    unfinished = {}
    for name, fields in _fields_by_target(values).items():
        shape = max(_SHAPE_KEYS, key=lambda shape: len(fields.keys() & _SHAPE_KEYS[shape]))
        shape = _SHAPE.checked(f"{TARGETS}{name}.shape", fields.get("shape", shape))
        whole = {"shape": shape} | _STAND_INS[shape]
        _target(name, whole | fields)
        if missing := [key for key in whole if key not in fields]:
            unfinished[name] = missing
    return unfinished


def settings_from_values(
    values: Mapping[str, Any], without_targets: Collection[str] = ()
) -> tuple[TrackerSettings, NodeSettings]:
    """`values` is flat: a target's keys are named `targets.screen.position` and so on."""
    plain = {k: v for k, v in values.items() if is_own_parameter(k) and not k.startswith(TARGETS)}
    of_tracker, of_node = declarations(TrackerSettings), declarations(NodeSettings)
    check_names(plain, [*of_tracker, *of_node])
    targets = tuple(
        _target(name, fields)
        for name, fields in _fields_by_target(values).items()
        if name not in without_targets
    )
    return (
        TrackerSettings(**{k: v for k, v in plain.items() if k in of_tracker}, targets=targets),
        NodeSettings(**{k: v for k, v in plain.items() if k in of_node}),
    )


def direction_values(zone: Direction) -> dict[str, Any]:
    """Its keys, as they stand under `targets: NAME:` in a parameter file."""
    return {"shape": "direction", "angles": list(zone.angles), "spread": list(zone.spread)}


def check_target_name(name: str) -> None:
    if name in (CAMERA, AWAY, NONE):
        raise HeadPoseError(f"The target name '{name}' is built in. Choose another.")


def _target(name: str, fields: dict[str, Any]) -> Target:
    prefix = f"{TARGETS}{name}."
    check_target_name(name)
    shape = _SHAPE.checked(prefix + "shape", fields.get("shape"))
    check_names(fields, ("shape", *_SHAPE_KEYS[shape]), prefix)
    if shape == "direction":
        angles = checked_numbers(prefix + "angles", fields.get("angles"), 2)
        return Direction(name, angles, checked_numbers(prefix + "spread", fields.get("spread"), 2))
    frame = _FRAME.checked(prefix + "frame", fields.get("frame"))
    position = checked_numbers(prefix + "position", fields.get("position"), 3)
    if shape == "sphere":
        return Sphere(
            name, position, _LENGTH.checked(prefix + "radius", fields.get("radius")), frame
        )
    size = checked_numbers(prefix + "size", fields.get("size"), 2)
    if min(size) <= 0:
        raise HeadPoseError(f"{prefix}size is {list(size)}. Give a width and height above 0.")
    roll, pitch, yaw = map(
        math.radians, checked_numbers(prefix + "rpy", fields.get("rpy", (0, 0, 0)), 3)
    )
    return Rectangle(name, position, size, rotations.from_euler(yaw, pitch, roll), frame)


def _flattened(tree: dict, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def read_parameter_file(path: Path) -> dict[str, Any]:
    """The checked values under `/**` and under the node's name, which win."""
    sections: dict[str, dict[str, Any]] = {}
    for key, value in _flattened(read_yaml(path)):
        node, found, name = key.partition("ros__parameters.")
        if not found and not (key.endswith("ros__parameters") and value is None):
            raise HeadPoseError(
                f"{path}: '{key}' is out of place. Put it under '/**: ros__parameters:'."
            )
        if found:
            sections.setdefault(node.strip("./").replace(".", "/"), {})[name] = value
    named = [node for node in sections if node.rpartition("/")[2] == NODE_NAME]
    shared = [node for node in sections if not node.strip("*/")]
    if len(named) > 1 or (len(sections) > 1 and not named and not shared):
        raise HeadPoseError(f"{path} is for the nodes {', '.join(sections)}. Keep one of them.")
    values = {k: v for node in shared + named or sections for k, v in sections[node].items()}
    try:
        settings_from_values(values)
    except HeadPoseError as error:
        raise HeadPoseError(f"{path}: {error}") from None
    return values
