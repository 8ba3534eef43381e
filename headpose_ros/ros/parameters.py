"""Declares the settings as ROS parameters, and checks changes to them."""

from __future__ import annotations

import array
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from headpose_ros.errors import HeadPoseError
from headpose_ros.settings.declarations import Declaration, declarations
from headpose_ros.settings.parameter_file import (
    TARGETS,
    is_own_parameter,
    settings_from_values,
    unfinished_targets,
)
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings, check_live, values_of
from headpose_ros.support.secrecy import may_hold_a_password

HIDDEN = "(hidden: it may hold a password)"


def _descriptor(declaration: Declaration) -> ParameterDescriptor:
    # Dynamic typing lets `fov:=90` and `source:=0` through, for the declaration to convert.
    descriptor = ParameterDescriptor(description=declaration.description, dynamic_typing=True)
    rules = [] if declaration.live else ["Read only at the start."]
    if declaration.choices:
        rules.append(f"One of {', '.join(map(str, declaration.choices))}.")
    descriptor.additional_constraints = " ".join(rules)
    if declaration.limits:
        low, high = declaration.limits
        if isinstance(declaration.default, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor


def _plain(parameter: Any) -> Any:
    return list(parameter.value) if isinstance(parameter.value, array.array) else parameter.value


def _declare(node: Node, name: str, value: Any, descriptor: ParameterDescriptor) -> None:
    if node.has_parameter(name):
        node.undeclare_parameter(name)
    value = list(value) if isinstance(value, tuple) else value
    node.declare_parameter(name, value, descriptor, ignore_override=True)


class Parameters:
    """The node must have declared its overrides automatically, so that misspelt ones show."""

    def __init__(self, node: Node, on_change: Callable[[dict[str, Any]], None]) -> None:
        self._on_change = on_change
        self._values = {name: _plain(p) for name, p in node.get_parameters_by_prefix("").items()}
        self.tracker, self.node = settings_from_values(self._values)
        self.unfinished_targets: dict[str, list[str]] = {}
        for settings in (self.tracker, self.node):
            for name, declaration in declarations(settings).items():
                value = getattr(settings, name)
                if name == "source" and may_hold_a_password(value):
                    # Anyone on the network can read a parameter.
                    value = HIDDEN
                _declare(node, name, value, _descriptor(declaration))
        for name, value in self._values.items():
            if name.startswith(TARGETS):
                _declare(node, name, value, ParameterDescriptor(dynamic_typing=True))
        node.add_on_set_parameters_callback(self._set)

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: _plain(p) for p in parameters if is_own_parameter(p.name)}
        # Deleting a parameter sets it to None.
        values = {k: v for k, v in (self._values | changes).items() if v is not None}
        try:
            unfinished = unfinished_targets(values)
            tracker, node = settings_from_values(values, without_targets=unfinished)
            changed = {k: v for k, v in values_of(tracker).items() if v != getattr(self.tracker, k)}
            check_live(changed, TrackerSettings)
            check_live(
                [k for k, v in values_of(node).items() if v != getattr(self.node, k)], NodeSettings
            )
        except HeadPoseError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values, self.unfinished_targets = values, unfinished
        self.tracker, self.node = tracker, node
        self._on_change(changed)
        return SetParametersResult(successful=True)
