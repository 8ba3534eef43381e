"""Puts a taught zone into a parameter file, and keeps the rest as it is, comments too."""

from __future__ import annotations

import io
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.shapes import Direction
from headpose_ros.settings.parameter_file import (
    NODE_NAME,
    TARGETS,
    direction_values,
    read_parameter_file,
    settings_from_values,
)
from headpose_ros.support.files import atomic_path

_SECTION = "ros__parameters"


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    # New lists of numbers go on one line.
    yaml.default_flow_style = None
    return yaml


def _text(tree: Any) -> str:
    text = io.StringIO()
    _yaml().dump(tree, text)
    return text.getvalue()


def _branch(parent: dict, key: str) -> dict:
    if parent.get(key) is None:
        parent[key] = CommentedMap()
    return parent[key]


def _sections(tree: dict, node: str = "") -> Iterator[tuple[str, dict]]:
    """Each node's name, and the mapping that holds its section."""
    if _SECTION in tree:
        yield node, tree
        return
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _sections(value, f"{node}/{key}")


def _our_sections(tree: dict) -> list[dict]:
    """Those that the node reads. The last one wins."""
    found = list(_sections(tree)) or [("", _branch(tree, "/**"))]
    shared = [holder for node, holder in found if not node.strip("*/")]
    named = [holder for node, holder in found if node.rpartition("/")[2] == NODE_NAME]
    return [_branch(holder, _SECTION) for holder in shared + named or [found[0][1]]]


def _remove(tree: dict, name: str, prefix: str = "") -> None:
    """All that is under `name`, whether its keys are nested or joined by dots."""
    for key in list(tree):
        path = f"{prefix}{key}"
        if path == name or path.startswith(f"{name}."):
            del tree[key]
        elif isinstance(tree[key], dict) and name.startswith(f"{path}."):
            _remove(tree[key], name, f"{path}.")
            # ROS refuses an empty mapping.
            if not tree[key]:
                del tree[key]


def _put(tree: dict, zone: Direction) -> None:
    sections, values = _our_sections(tree), direction_values(zone)
    old = (sections[-1].get("targets") or {}).get(zone.name)
    if isinstance(old, dict) and old.keys() == values.keys():
        # In place, so that it keeps its comments.
        for key, value in values.items():
            old[key] = value
        return
    for section in sections:
        _remove(section, TARGETS + zone.name)
    entry = CommentedMap(values)
    entry.fa.set_block_style()
    _branch(sections[-1], "targets")[zone.name] = entry


def zone_text(zone: Direction) -> str:
    """A whole parameter file."""
    tree = CommentedMap()
    _put(tree, zone)
    return _text(tree)


def stored_values(path: Path) -> dict[str, Any]:
    """Of a file to save in, which need not exist yet. Raises if it is no parameter file."""
    is_new = not path.exists() or (path.is_file() and not path.stat().st_size)
    return {} if is_new else read_parameter_file(path)


def save_zone(path: Path, zone: Direction) -> None:
    """It takes the place of a target of the same name."""
    # Under `colcon build --symlink-install`, a parameter file is a link.
    path = path.resolve()
    before = stored_values(path)
    refusal = HeadPoseError(
        f"The zone cannot be added to {path} without changing something else. Paste it in yourself."
    )
    try:
        tree = (_yaml().load(path) if path.exists() else None) or CommentedMap()
    except YAMLError:
        raise refusal from None
    _put(tree, zone)
    own = f"{TARGETS}{zone.name}."
    with atomic_path(path) as partial:
        partial.write_text(_text(tree), encoding="utf-8")
        after = read_parameter_file(partial)
        others = [{k: v for k, v in vs.items() if not k.startswith(own)} for vs in (before, after)]
        # With YAML's aliases, one edit can reach several places.
        if others[0] != others[1] or zone not in settings_from_values(after)[0].targets:
            raise refusal
        if path.exists():
            shutil.copymode(path, partial)
