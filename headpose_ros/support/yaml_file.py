"""Reads users' YAML files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml

from headpose_ros.errors import HeadPoseError

LARGEST_FILE = 1 << 20
# With aliases written out: a few lines of them can stand for billions.
MOST_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        waiting, count = [node], 0
        while waiting:
            current = waiting.pop()
            if isinstance(current, yaml.MappingNode):
                waiting += [part for pair in current.value for part in pair]
            elif isinstance(current, yaml.SequenceNode):
                waiting += current.value
            count += 1
            if count + len(waiting) > MOST_VALUES:
                problem = f"with its aliases written out, it has over {MOST_VALUES} values"
                raise yaml.MarkedYAMLError(problem=problem)
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        """Left alone, PyYAML lets a repeated key silently replace the first."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"'{key.value}' is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_settings_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise HeadPoseError(f"{path} is over 1 MB, too large for settings. Check the path.")
        return path.read_bytes()
    except OSError as error:
        raise HeadPoseError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_yaml(path: Path) -> dict[str, Any]:
    stored = read_settings_bytes(path)
    try:
        documents = [part for part in yaml.load_all(stored, _Loader) if part is not None]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise HeadPoseError(f"{path}{line}: {error.problem}. Correct the YAML.") from None
    except (yaml.YAMLError, RecursionError):
        raise HeadPoseError(f"{path} is not YAML text. Save it as UTF-8.") from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise HeadPoseError(f"{path} does not hold one set of 'name: value' lines. Check the path.")
    return documents[0]
