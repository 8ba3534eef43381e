"""The head pose node, and RViz if it is asked for."""

from __future__ import annotations

from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PACKAGE = "headpose_ros"
# These stay text, so that source:=0 is not a number.
TEXT_PARAMETERS = {
    "image": "The image topic; one that ends in /compressed is JPEG or PNG. Default: image_raw",
    "camera_info": "The CameraInfo topic. Default: the image's sibling",
    "depth": "A depth topic that is aligned with the image",
    "source": "A device, file, URL or GStreamer pipeline, read in place of the image topic",
    "backend": "auto, cpu or tensorrt. Default: auto",
    "calibration": "A YAML file from ROS's calibrator",
    "frame_id": "The optical frame of source. Default: camera_optical_frame",
    "fixed_frame": "A tf frame that stands still, for a camera that moves",
    "pose_model": "An ONNX pose model. Default: the bundled one",
    "detector_model": "An ONNX detector, ours or YuNet. Default: the bundled one",
    "attention_model": "An ONNX classifier with classes of your own",
}
OTHER_PARAMETERS = {
    "fov": "Degrees from left to right, while there is no calibration. Default: 60",
    "rotation": "Degrees clockwise that would turn the image upright: 0, 90, 180 or 270",
    "loop": "Whether a source file repeats. Default: true",
    "ros4hri": "Whether to publish REP-155's /humans/faces topics. Default: false",
    "autostart": "false leaves the start to a lifecycle manager. Default: true",
    "use_sim_time": "Whether to follow /clock. Default: false",
}
LAUNCH_ARGUMENTS = {
    "params_file": "A parameter file. The arguments that are set override it",
    "namespace": "A namespace, for one node a camera",
    "rviz": "true starts RViz too",
}


def _nodes(context: LaunchContext) -> list[Action]:
    given = {name: value for name, value in context.launch_configurations.items() if value}
    overrides = {name: given[name] for name in TEXT_PARAMETERS if name in given}
    typed = {name: yaml.safe_load(given[name]) for name in OTHER_PARAMETERS if name in given}
    parameters: list = []
    if "params_file" in given:
        path = Path(given["params_file"]).expanduser()
        # launch_ros would only warn, and start the node with its defaults.
        if not path.is_file():
            raise FileNotFoundError(f"params_file {path} does not exist. Check the path.")
        parameters.append(path)
    parameters.append({k: ParameterValue(v, value_type=str) for k, v in overrides.items()} | typed)
    namespace = given.get("namespace")
    nodes = [
        Node(
            package=PACKAGE,
            executable="headpose",
            arguments=["node"],
            name="headpose",
            namespace=namespace,
            parameters=parameters,
            output="screen",
        )
    ]
    if given.get("rviz", "").lower() in ("true", "1", "yes", "on"):
        layout = Path(get_package_share_directory(PACKAGE), "config", "headpose.rviz")
        whole = f"{given.get('ros_namespace', '')}/{namespace or ''}"
        view = "_".join([*filter(None, whole.split("/")), "head_pose_view"])
        sim_time = [{"use_sim_time": typed.get("use_sim_time", False)}]
        arguments = ["-d", str(layout), "-f", view]
        nodes.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=arguments,
                parameters=sim_time,
            )
        )
    return nodes


def generate_launch_description() -> LaunchDescription:
    described = TEXT_PARAMETERS | OTHER_PARAMETERS | LAUNCH_ARGUMENTS
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in described.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])
