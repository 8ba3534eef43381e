"""The head pose node, and RViz if it is asked for. Every parameter is an argument."""

from __future__ import annotations

import difflib
import json
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from headpose_ros.messages.names import Names
from headpose_ros.settings.declarations import Declaration, declarations
from headpose_ros.settings.parameter_file import NODE_NAME, TARGETS
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings

PACKAGE = "headpose_ros"
PARAMETERS = {
    **declarations(NodeSettings),
    **declarations(TrackerSettings),
    "use_sim_time": Declaration(False, "Whether to follow /clock."),
}
ARGUMENTS = {
    "params_file": Declaration("", "A parameter file. The arguments that are set override it."),
    "namespace": Declaration("", "A namespace, for one node a camera."),
    "rviz": Declaration(False, "Whether to start RViz too."),
    **PARAMETERS,
}


class _Used(str):
    """An argument that an earlier include of this file has had.

    launch keeps all includes' arguments in one table. The including file may still need them
    there, so they are marked rather than removed. An argument that is given again loses its mark.
    """

    # Each include loads this file afresh, so `isinstance` would not know an earlier one's class.
    was_used = True


def _take_arguments(context: LaunchContext) -> tuple[dict[str, str], list[str]]:
    """This include's arguments, and the names of those that were only an earlier include's."""
    table, given, passed_over = context.launch_configurations, {}, []
    for name in [name for name in table if name in ARGUMENTS or name.startswith(TARGETS)]:
        value = table[name]
        is_for_all = name == "use_sim_time" or f"{name}:={value}" in (context.argv or ())
        if not value:
            # Our empty default would keep the including file's own from taking effect.
            del table[name]
        elif hasattr(value, "was_used") and not is_for_all:
            passed_over.append(name)
        else:
            given[name], table[name] = str(value), _Used(value)
    return given, passed_over


def _misspellings(context: LaunchContext) -> list[Action]:
    """launch takes any name without a word."""
    warnings: list[Action] = []
    for name, _, _ in (word.partition(":=") for word in context.argv or ()):
        close = difflib.get_close_matches(name, ARGUMENTS, n=1, cutoff=0.85)
        if close and name not in ARGUMENTS:
            text = f"headpose has no argument '{name}'. Did you mean '{close[0]}'?"
            warnings.append(LogInfo(msg=f"WARNING: {text}"))
    return warnings


def _value(name: str, text: str) -> Any:
    declaration = ARGUMENTS.get(name)
    if declaration is None:
        return yaml.safe_load(text)
    if isinstance(declaration.default, str):
        # It stays text, so that source:=0 is not a number.
        return declaration.checked(name, text)
    if isinstance(declaration.default, bool) and text in ("0", "1"):
        return text == "1"
    return declaration.checked(name, yaml.safe_load(text))


def _parameters(values: dict[str, Any]) -> list:
    overrides = {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in values.items()
        if name in PARAMETERS or name.startswith(TARGETS)
    }
    if "params_file" not in values:
        return [overrides]
    path = Path(values["params_file"]).expanduser()
    # launch_ros would only warn, and start the node with its defaults.
    if not path.is_file():
        raise FileNotFoundError(f"params_file {path} does not exist. Check the path.")
    return [path, overrides]


def _rviz(context: LaunchContext, namespace: str, use_sim_time: bool) -> Action:
    try:
        get_package_share_directory("rviz2")
    except PackageNotFoundError:
        cure = "Install ros-$ROS_DISTRO-rviz2, or run RViz on another machine."
        return LogInfo(msg=f"WARNING: rviz2 is not installed, so only the node starts. {cure}")
    outer = context.launch_configurations.get("ros_namespace", "")
    whole = namespace if namespace.startswith("/") else f"{outer}/{namespace}"
    layout = Path(get_package_share_directory(PACKAGE), "config", "headpose.rviz")
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace or None,
        arguments=["-d", str(layout), "-f", Names(whole).view_frame],
        parameters=[{"use_sim_time": use_sim_time}],
    )


def _actions(context: LaunchContext) -> list[Action]:
    given, passed_over = _take_arguments(context)
    values = {name: _value(name, text) for name, text in given.items()}
    namespace = values.get("namespace", "")
    actions = _misspellings(context)
    if passed_over:
        names = ", ".join(passed_over)
        actions.append(LogInfo(msg=f"This headpose does not inherit the earlier one's {names}."))
    actions.append(
        Node(
            package=PACKAGE,
            executable="headpose",
            arguments=["node"],
            name=NODE_NAME,
            namespace=namespace or None,
            parameters=_parameters(values),
            output="screen",
        )
    )
    if values.get("rviz"):
        actions.append(_rviz(context, namespace, values.get("use_sim_time", False)))
    return actions


def generate_launch_description() -> LaunchDescription:
    # An empty default leaves the value to the parameter file, or to the node.
    arguments = [
        DeclareLaunchArgument(
            name,
            default_value="",
            description=f"{declared.description} Left empty: {json.dumps(declared.default)}.",
        )
        for name, declared in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_actions)])
