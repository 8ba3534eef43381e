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
from headpose_ros.settings.parameter_file import is_own_parameter, settings_from_values
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings, check_live, values_of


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


class Parameters:
    """The node must have declared its overrides automatically, so that misspelt ones show."""

    def __init__(self, node: Node, on_change: Callable[[dict[str, Any]], None]) -> None:
        self._on_change = on_change
        self._values = {name: _plain(p) for name, p in node.get_parameters_by_prefix("").items()}
        self.tracker, self.node = settings_from_values(self._values)
        for settings in (self.tracker, self.node):
            for name, declaration in declarations(settings).items():
                if node.has_parameter(name):
                    node.undeclare_parameter(name)
                value = getattr(settings, name)
                value = list(value) if isinstance(value, tuple) else value
                node.declare_parameter(name, value, _descriptor(declaration), ignore_override=True)
        node.add_on_set_parameters_callback(self._set)

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: _plain(p) for p in parameters if is_own_parameter(p.name)}
        try:
            tracker, node = settings_from_values(self._values | changes)
            changed = {k: v for k, v in values_of(tracker).items() if v != getattr(self.tracker, k)}
            check_live(changed, TrackerSettings)
            check_live(
                [k for k, v in values_of(node).items() if v != getattr(self.node, k)], NodeSettings
            )
        except HeadPoseError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values |= changes
        self.tracker, self.node = tracker, node
        self._on_change(changed)
        return SetParametersResult(successful=True)
