"""The node, the launch file and the demo as users start them."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import importlib.util
import re
import signal

import yaml

from headpose_ros.sources.videos import Video
from test.support.paths import ROOT, finish, run, start
from test.support.pictures import write_clip


def node_arguments(*settings):
    return [
        "node",
        "--ros-args",
        *(word for setting in ("backend:=cpu", *settings) for word in ("-p", setting)),
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_with_a_face_in_view_is_a_clean_stop(probe, tmp_path, number):
    arguments = node_arguments(f"source:={write_clip(tmp_path / 'clip.mp4')}")
    process = start(*arguments, "-r", f"__ns:={probe.namespace}")
    try:
        probe.until(lambda: probe.heard["head_pose/attention"], seconds=60)
    finally:
        process.send_signal(number)
    done = finish(process)
    assert done.returncode == 0 and "Traceback" not in done.stderr and "ERROR" not in done.stderr


def test_a_file_that_does_not_loop_ends_the_node(tmp_path):
    assert (
        run(
            *node_arguments(f"source:={write_clip(tmp_path / 'clip.mp4', 5)}", "loop:=false")
        ).returncode
        == 0
    )


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("fov:=400", "fov is 400"),
        ("smothing:=1", "Did you mean 'smoothing'"),
        ("pose_model:=absent.onnx", "Cannot read the model"),
        ("calibration:=absent.yaml", "Cannot read absent.yaml"),
        ("source:=absent.mp4", "absent.mp4 does not exist"),
        ("image:=clip.mp4", "not a topic name"),
    ],
)
def test_a_bad_start_is_one_clear_line(setting, cause):
    done = run(*node_arguments(setting))
    (line,) = (
        line for line in done.stderr.splitlines() if not line.startswith(("[INFO]", "[WARN]"))
    )
    assert done.returncode == 1 and cause in line


@pytest.mark.parametrize("example", ["reception", "cabin"])
def test_the_node_takes_the_example_files(tmp_path, example):
    arguments = node_arguments(f"source:={write_clip(tmp_path / 'clip.mp4', 3)}", "loop:=false")
    done = run(*arguments, "--params-file", ROOT / "config" / f"{example}.yaml")
    assert done.returncode == 0 and "ERROR" not in done.stderr


def test_the_demo(tmp_path):
    pytest.importorskip("skimage")
    (tmp_path / "headpose_demo.mp4").write_text("mine")
    done = run("demo", cwd=tmp_path)
    rolls = [
        int(roll)
        for roll in re.findall(r"^/head_pose .* roll +(\S+)  front", done.stdout, re.MULTILINE)
    ]
    assert (
        done.returncode == 0
        and len(rolls) == Video(tmp_path / "headpose_demo_2.mp4").length() == 80
    )
    assert max(rolls) - min(rolls) == pytest.approx(36, abs=6)
    assert (tmp_path / "headpose_demo.mp4").read_text() == "mine"


def test_the_rviz_layout_shows_topics_that_exist():
    from headpose_ros.messages.names import Names
    from headpose_ros.messages.topics import output_topics

    layout = yaml.safe_load((ROOT / "config/headpose.rviz").read_text())["Visualization Manager"]
    kinds = {name: kind for name, (kind, _) in output_topics().items()} | {
        "head_pose/image": "/Image"
    }
    shown = {
        d["Topic"]["Value"]: d["Class"].partition("/")[2]
        for d in layout["Displays"]
        if "Topic" in d
    }
    assert layout["Global Options"]["Fixed Frame"] == Names().view_frame and len(shown) == 4
    assert all(f"/{display}" in kinds[topic] for topic, display in shown.items())


def test_the_launch_file_passes_on_only_what_was_set(monkeypatch):
    pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS install")
    from launch import LaunchContext

    from headpose_ros.settings.parameter_file import settings_from_values

    spec = importlib.util.spec_from_file_location(
        "headpose_launch", ROOT / "launch/headpose.launch.py"
    )
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setattr(module, "Node", lambda **fields: fields)
    context = LaunchContext()
    context.launch_configurations.update(
        source="0", fov="90", params_file=str(ROOT / "config/cabin.yaml")
    )
    *arguments, nodes = module.generate_launch_description().entities
    for argument in arguments:
        argument.execute(context)
    ((file, overrides),) = (node["parameters"] for node in nodes.execute(context))
    assert file.name == "cabin.yaml" and overrides.keys() == {"source", "fov"}
    assert overrides["source"].evaluate(context) == "0" and overrides["fov"] == 90
    with pytest.raises(ValueError, match=r"^(?!.*not a parameter)"):
        settings_from_values(dict.fromkeys(module.TEXT_PARAMETERS | module.OTHER_PARAMETERS, ()))
