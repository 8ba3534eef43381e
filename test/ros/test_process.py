"""The node, the launch file and the demo as users start them."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import re
import signal

import yaml

from headpose_ros.ros.transport import own_transport
from headpose_ros.sources.videos import Video
from test.support.paths import ROOT, finish, hide, run, start
from test.support.pictures import with_heads, write_clip
from test.support.ros import BEST_EFFORT, image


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


@pytest.mark.parametrize("with_ros", [True, False])
def test_the_demo_tells_the_built_in_clips_story(tmp_path, monkeypatch, with_ros):
    if not with_ros:
        hide(tmp_path, monkeypatch, "rclpy")
    (tmp_path / "headpose_demo.mp4").write_text("mine")
    done = run("demo", cwd=tmp_path)
    poses = re.findall(r"^(/head_pose|head) .* xyzw", done.stdout, re.MULTILINE)
    assert done.returncode == 0 and set(poses) == {"/head_pose" if with_ros else "head"}
    assert len(poses) == Video(tmp_path / "headpose_demo_2.mp4").length() == 200
    story = re.findall(r"^  (h.*?) +from +(\S+) s", done.stdout, re.MULTILINE)
    starts = {what: float(start) for what, start in reversed(story)}
    scripted = {"h1 engaged camera": 0, "h1 glance h2": 2.3, "h1 nod": 5.1, "h2 eyes_closed": 6.7}
    assert {what: starts.get(what) for what in scripted} == pytest.approx(scripted, abs=0.4)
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


def test_the_demo_is_not_heard_on_the_users_domain(probe, tmp_path):
    poses = probe.listen("/head_pose", "geometry_msgs/PoseStamped")
    process = start("demo", write_clip(tmp_path / "clip.mp4", 40), cwd=tmp_path)
    probe.until(lambda: process.poll() is not None, seconds=120)
    assert "40 poses for 40 frames" in finish(process).stdout and not poses


def test_a_missing_library_is_one_line_that_names_the_installer(tmp_path, monkeypatch):
    hide(tmp_path, monkeypatch, "onnxruntime")
    (line,) = run(*node_arguments()).stderr.splitlines()
    assert "onnxruntime is missing" in line and "install_robot.sh" in line


def test_a_720p_best_effort_camera_on_default_settings_is_answered(probe):
    """Frames larger than Fast DDS's segment, each sent once. Without the profile, few arrive."""
    with own_transport() as transport:
        if "by UDP" not in transport.description:
            pytest.skip("the kernel's socket buffers are too small for whole frames")
    attention, status = probe.heard["head_pose/attention"], probe.diagnostics()
    camera, frame = (
        probe.camera(qos=BEST_EFFORT),
        image(with_heads((640, 360, 200), size=(1280, 720))),
    )
    process = start(*node_arguments("frozen_seconds:=0"), "-r", f"__ns:={probe.namespace}")
    try:
        probe.until(
            lambda: "by UDP" in status()["DDS"] and attention,
            lambda: probe.publish(camera, frame),
            60,
        )
        probe.spin(0.3)
        for _ in range(20):
            attention.clear()
            probe.publish(camera, frame)
            probe.until(lambda: any(message.data == "front" for message in attention))
    finally:
        process.terminate()
    assert finish(process).returncode == 0


def test_the_image_has_a_participant_of_its_own_and_follows_a_remapping(probe, tmp_path):
    shown = probe.listen("shown", "sensor_msgs/Image")
    arguments = node_arguments(f"source:={write_clip(tmp_path / 'clip.mp4')}")
    process = start(*arguments, "-r", f"__ns:={probe.namespace}", "-r", "head_pose/image:=shown")
    try:
        probe.until(lambda: shown, seconds=60)
        (pictures,), (poses,) = (
            probe.node.get_publishers_info_by_topic(f"{probe.namespace}/{topic}")
            for topic in ("shown", "head_pose")
        )
    finally:
        process.terminate()
    # The first twelve bytes of an endpoint's id are its participant's.
    assert pictures.endpoint_gid[:12] != poses.endpoint_gid[:12]
    assert shown[0].width == 640 and finish(process).returncode == 0
