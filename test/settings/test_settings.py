import numpy as np
import pytest

from headpose_ros import HeadPoseError, HeadTracker, Sphere
from headpose_ros.inference.model import bundled_model
from headpose_ros.settings.parameter_file import read_parameter_file, settings_from_values
from test.support.paths import ROOT


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"smothing": 1}, "Did you mean 'smoothing'"),
        ({"fov": 200}, "from 0.1 to 179"),
        ({"fov": float("nan")}, "Give a number"),
        ({"max_faces": 1.5}, "whole number"),
        ({"backend": "gpu"}, "auto, cpu, tensorrt"),
        ({"rotation": 45}, "0, 90, 180, 270"),
        ({"straight_ahead": [1, 2]}, "list of 3"),
        ({"pose_model": "absent.onnx"}, "Cannot read the model absent.onnx"),
        ({"pose_model": __file__}, "not a whole ONNX model"),
        ({"pose_model": bundled_model("detector")}, "is a detector model, not a pose model"),
    ],
)
def test_a_bad_setting_names_the_cause_and_the_cure(settings, cause):
    with pytest.raises(HeadPoseError, match=cause):
        HeadTracker(**settings)


def test_numbers_of_any_type_will_do():
    tracker, node = settings_from_values(
        {"fov": 90, "max_faces": np.int64(3), "source": 0, "smoothing": False}
    )
    assert (tracker.fov, tracker.max_faces, node.source, tracker.smoothing) == (90.0, 3, "0", 0.0)


def test_only_tuning_settings_change_while_running(tracker):
    with pytest.raises(HeadPoseError, match="only read at the start"):
        tracker.configure(threads=2)


@pytest.mark.parametrize(("name", "count"), [("reception", 2), ("cabin", 6)])
def test_the_examples_load(name, count):
    tracker, _ = settings_from_values(read_parameter_file(ROOT / "config" / f"{name}.yaml"))
    assert len(tracker.targets) == count


def read(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    return settings_from_values(read_parameter_file(tmp_path / "params.yaml"))[0]


def test_the_nodes_own_section_wins_and_other_nodes_are_passed_over(tmp_path):
    settings = read(
        tmp_path,
        "headpose: {ros__parameters: {fov: 80, targets.cup: {shape: Sphere, position: [1, "
        "2, 3], radius: 1e-1}}}\n"
        "/**: {ros__parameters: {fov: 70, max_faces: 2, use_sim_time: true}}\n"
        "camera: {ros__parameters: {exposure: 3}}\n",
    )
    assert (settings.fov, settings.max_faces, settings.targets) == (
        80,
        2,
        (Sphere("cup", (1, 2, 3), 0.1),),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("min_face_sise: 0.1", "'min_face_sise' is not a parameter. Did you mean 'min_face_size'"),
        ("targets: {a: {shape: cube}}", "targets.a.shape is 'cube'"),
        ("targets: {a: {shape: sphere, position: [0, 0, 0], radios: 1}}", "'targets.a.radios'"),
        ("targets: {a: {shape: sphere, position: [0, 0, 0]}}", "targets.a.radius"),
        ("targets: {a: {shape: rectangle, position: [0, 0, 0], size: [1, 0]}}", "above 0"),
        ("targets: {away: {shape: sphere}}", "built in"),
    ],
)
def test_a_bad_parameter_file_names_the_key(tmp_path, text, cause):
    with pytest.raises(HeadPoseError, match=cause):
        read(tmp_path, f"/**:\n  ros__parameters:\n    {text}\n")


def test_keys_outside_ros_parameters_are_not_ignored(tmp_path):
    with pytest.raises(HeadPoseError, match="'fov' is out of place"):
        read(tmp_path, "fov: 90\n")


@pytest.mark.parametrize("merge", ["{{<<: [{0}]}}", "[{0}]"])
def test_aliases_that_stand_for_billions_are_refused(tmp_path, merge):
    lines = ["a0: &a0 {x: 1}"]
    for level in range(1, 12):
        lines.append(f"a{level}: &a{level} " + merge.format(", ".join([f"*a{level - 1}"] * 9)))
    for text in ("\n".join(lines), "a: &a {b: *a}"):
        with pytest.raises(HeadPoseError, match="aliases"):
            read(tmp_path, text)
