"""The launch file, on the real launch and launch_ros."""

import pytest

pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS install")


import launch_ros.actions
from ament_index_python import packages
from launch import LaunchDescription, LaunchService
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.utilities import evaluate_parameters, normalize_parameters

from headpose_ros.settings.declarations import declarations
from headpose_ros.settings.parameter_file import settings_from_values
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings
from test.support.paths import ROOT

FILE = str(ROOT / "launch/headpose.launch.py")


def include(**arguments):
    return IncludeLaunchDescription(
        PythonLaunchDescriptionSource(FILE), launch_arguments=arguments.items()
    )


@pytest.fixture
def launch(monkeypatch):
    """Runs the actions, and gives the fields of each node that they would have started."""
    nodes = []

    def record(context, **fields):
        parameters = evaluate_parameters(context, normalize_parameters(fields["parameters"]))
        nodes.append(fields | {"parameters": parameters})

    monkeypatch.setattr(
        launch_ros.actions, "Node", lambda **fields: OpaqueFunction(function=record, kwargs=fields)
    )

    def run(*actions, argv=(), status=0):
        service = LaunchService(argv=list(argv))
        service.include_launch_description(LaunchDescription(actions))
        assert service.run() == status
        return nodes

    return run


def test_only_what_was_set_is_passed_on(launch):
    cabin = ROOT / "config/cabin.yaml"
    (node,) = launch(
        include(source="0", fov="90", straight_ahead="[0, -15.5, 0]", params_file=str(cabin))
    )
    file, overrides = node["parameters"]
    assert file == cabin and overrides == {
        "source": "0",
        "fov": 90.0,
        "straight_ahead": (0, -15.5, 0),
    }


def test_every_parameter_is_an_argument(launch):
    declared = declarations(TrackerSettings) | declarations(NodeSettings)
    texts = {
        name: str(d.default).replace("(", "[").replace(")", "]") or "x"
        for name, d in declared.items()
    }
    (node,) = launch(include(**texts | {"min_face_size": "0.02"}))
    assert node["parameters"][0].keys() == declared.keys()
    assert settings_from_values(node["parameters"][0])[0].min_face_size == 0.02


def test_a_bad_value_stops_the_launch(launch):
    assert not launch(include(fov="wide"), status=1)


def test_two_includes_share_nothing_but_what_is_meant_for_both(launch):
    first, second = launch(
        DeclareLaunchArgument("use_sim_time", default_value="true"),
        include(source="0", fov="90", namespace="left", backend="cpu", rotation="180"),
        include(image="/right/image", rotation="180"),
        argv=["backend:=cpu"],
    )
    both = {"use_sim_time": True, "backend": "cpu", "rotation": 180}
    assert first["parameters"] == ({"source": "0", "fov": 90.0} | both,)
    assert second["parameters"] == ({"image": "/right/image"} | both,)
    assert (first["namespace"], second["namespace"]) == ("left", None)


def test_the_including_files_own_arguments_are_not_disturbed(launch):
    seen = {}
    launch(
        DeclareLaunchArgument("namespace", default_value="robot"),
        include(),
        DeclareLaunchArgument("autostart", default_value="false"),
        OpaqueFunction(function=lambda context: seen.update(context.launch_configurations)),
    )
    assert seen == {"namespace": "robot", "autostart": "false"}


def test_without_rviz_the_node_still_starts(launch, monkeypatch):
    def absent(name):
        raise packages.PackageNotFoundError(name)

    monkeypatch.setattr(packages, "get_package_share_directory", absent)
    assert [node["package"] for node in launch(include(rviz="true"))] == ["headpose_ros"]
