import base64
import csv
import json
import os
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from rosbags.highlevel import AnyReader

from headpose_ros import Head
from headpose_ros.cli.main import main
from headpose_ros.sources.videos import Video
from test.support.bags import START, write_bag
from test.support.paths import ROOT, data, hide, run
from test.support.pictures import degrees_between, with_heads, write_clip

HEAD_FIELDS = {
    "id",
    "box",
    "position",
    "orientation",
    "covariance",
    "confidence",
    "attention",
    "attention_scores",
    "target",
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)], catch_exceptions=False)


def rows(name="out.jsonl"):
    with open(name) as lines:
        return [json.loads(line) for line in lines]


def test_every_output_of_a_video(tmp_path):
    write_clip(tmp_path / "=sum(1).mp4", faces=2)
    options = [
        "--jsonl",
        "out.jsonl",
        "--csv",
        "out.csv",
        "--video",
        "out.mp4",
        "--bag",
        "out",
        "--report",
        "out.html",
    ]
    assert analyze("=sum(1).mp4", *options).exit_code == 0
    frames = rows()
    assert [list(row) for row in frames] == [["source", "frame", "stamp", "heads"]] * 20
    assert [row["stamp"] for row in frames] == pytest.approx([number / 20 for number in range(20)])
    assert all({head["id"] for head in row["heads"]} == {1, 2} for row in frames)
    assert frames[0]["heads"][0].keys() >= HEAD_FIELDS
    table = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert len(table) == 40 and table[0]["source"] == "'=sum(1).mp4"
    assert float(table[0]["z"]) == pytest.approx(frames[0]["heads"][0]["position"][2], abs=1e-4)
    assert Video(tmp_path / "out.mp4").length() == 20
    assert (tmp_path / "out.html").read_text().count("<svg") == 2
    with AnyReader([tmp_path / "out"]) as bag:
        for name in ("", "/attention", "/target", "/faces", "/poses", "/markers", "/state"):
            assert bag.topics[f"/head_pose{name}"].msgcount == 20
        assert bag.topics["/tf"].msgcount == 20
        gazes = sum(row["heads"][0]["gaze"] is not None for row in frames)
        assert bag.topics["/head_pose/gaze"].msgcount == gazes
        (faces,) = bag.topics["/head_pose/faces"].connections
        assert (
            faces.digest
            == "RIHS01_793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"
        )
        first = bag.deserialize(next(bag.messages([faces]))[2], faces.msgtype).detections[0]
        assert first.results[0].pose.pose.position.z == frames[0]["heads"][0]["position"][2]
    assert not list(tmp_path.glob(".*"))


def strings(path, topic):
    with AnyReader([path]) as bag:
        return [
            (time / 1e9, bag.deserialize(data, connection.msgtype).data)
            for connection, time, data in bag.messages(bag.topics[topic].connections)
        ]


def test_events_are_in_their_table_and_in_the_bag(tmp_path):
    clips = [write_clip(tmp_path / name, 20).name for name in ("a.mp4", "b.mp4")]
    analyze(*clips, "--events", "events.csv", "--bag", "out", "--engage-seconds", 0.5)
    header, *lines = (tmp_path / "events.csv").read_text().splitlines()
    assert header == "source,id,kind,target,start,end"
    for line in ("a.mp4,1,present,", "b.mp4,1,present,", "b.mp4,1,engaged,camera"):
        assert f"{line},0.000000,0.950000" in lines
    states = [state for _, state in strings(tmp_path / "out", "/head_pose/state")]
    assert states[:9] == ["present"] * 9 and states[12:20] == ["engaged"] * 8
    events = [json.loads(text) for _, text in strings(tmp_path / "out", "/head_pose/events")]
    # The second input follows the first, a second later.
    assert [(e["id"], e["start"], e["end"]) for e in events if e["kind"] == "present"] == [
        ("h1", 0, None),
        ("h1", 0, 0.95),
        ("h1", 1.95, None),
        ("h1", 1.95, pytest.approx(2.9)),
    ]


def test_the_monitors_parameters_are_options(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 20).name
    analyze(clip, "--events", "e.csv", "--attend-to", "away,h9", "--distraction-seconds", 0.5)
    assert "clip.mp4,1,distracted,,0.000000,0.950000" in Path("e.csv").read_text()


def test_gaze_and_eyelids_are_the_last_columns():
    analyze(ROOT / "test/clips/still.mp4", "--csv", "out.csv", "--jsonl", "out.jsonl")
    header, *lines = csv.reader(Path("out.csv").read_text().splitlines())
    assert header[20:] == ["y1", "gaze_yaw", "gaze_pitch", "eyes_open"]
    heads = [Head.from_dict(head) for row in rows() for head in row["heads"]]
    assert len(heads) == len(lines) and any(head.gaze is not None for head in heads)
    for head, cells in zip(heads, lines):
        expected = [*(head.gaze_angles or (None, None)), head.eyes_open]
        assert [float(c) if c else None for c in cells[21:]] == pytest.approx(expected, abs=0.006)


def test_the_report_holds_faces_only_when_asked(tmp_path, tracker):
    clip = write_clip(tmp_path / "clip.mp4", 4, faces=2)
    analyze(clip, "--report", "plain.html", "--out", "kept", "--min-confidence", 0.77)
    page = Path("plain.html").read_text()
    assert "<img" not in page and page.index("<table") < page.index("<svg")
    assert not any(b"/9j/" in file.read_bytes() for file in tmp_path.glob("kept/*/*"))
    ending = page.partition("What made this report")[2]
    assert all(text in ending for text in ("version", "detector.onnx", "0.77", "60 degrees"))
    analyze(clip, "--report", "faces.html", "--thumbnails")
    pictures = re.findall(r'base64,([^"]+)"', Path("faces.html").read_text())
    assert len(pictures) == 2
    for text in pictures:
        picture = cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_COLOR)
        assert len(tracker.estimate(picture)) == 1
    assert "Add --report" in analyze(clip, "--thumbnails").output


def test_a_bag_keeps_its_stamps_and_frame(tmp_path):
    assert (
        analyze(write_bag(tmp_path / "run"), "--bag", "out.mcap", "--jsonl", "out.jsonl").exit_code
        == 0
    )
    assert rows()[0]["heads"][0]["position"][2] == pytest.approx(
        900 * 0.063 / (43 * 96 / 122), rel=0.12
    )
    with AnyReader([tmp_path / "out.mcap"]) as bag:
        connection, _, data = next(bag.messages(bag.topics["/head_pose"].connections))
        header = bag.deserialize(data, connection.msgtype).header
    assert (header.stamp.sec * 10**9 + header.stamp.nanosec, header.frame_id) == (START, "eye")


def test_a_folder_with_strays_and_one_broken_file(tmp_path):
    (folder := tmp_path / "my photos").mkdir()
    group = with_heads(*((150 + 240 * n, 500, 44 + 8 * n) for n in range(8)), size=(2000, 1000))
    (folder / "Zoë 10.JPG").write_bytes(cv2.imencode(".jpg", group)[1].tobytes())
    (folder / "Zoë 9.png").write_bytes(cv2.imencode(".png", with_heads())[1].tobytes())
    for name in ("broken.jpg", "notes.txt", "._Zoë 9.png", "Thumbs.db"):
        (folder / name).write_text("x")
    done = run("analyze", folder, "--jsonl", "out.jsonl", "--video", "out.mp4")
    strays, broken = done.stderr.splitlines()
    assert done.returncode == 1 and "broken.jpg" in broken
    assert "notes.txt" in strays and "Thumbs.db" in strays and "._" not in strays
    assert [(os.path.basename(row["source"]), len(row["heads"])) for row in rows()] == [
        ("Zoë 9.png", 0),
        ("Zoë 10.JPG", 8),
    ]
    assert Video(tmp_path / "out.mp4").length() == 2


def test_several_inputs_in_parallel_give_what_each_gives_alone(tmp_path):
    clips = [write_clip(tmp_path / f"{faces}.mp4", 25, faces=faces).name for faces in (2, 1)]
    assert run("analyze", *clips, "--jsonl", "out.jsonl", "--video", "out.avi").returncode == 0
    for clip in clips:
        analyze(clip, "--jsonl", f"{clip}.jsonl")
    assert rows() == rows("2.mp4.jsonl") + rows("1.mp4.jsonl")
    assert sorted(path.name for path in tmp_path.glob("*.avi")) == ["out-1-2.avi", "out-2-1.avi"]


def test_with_no_output_a_summary_is_printed(tmp_path):
    output = analyze(write_clip(tmp_path / "clip.mp4").name).output
    assert output == (
        "clip.mp4: 20 frames, 1.0 s, 1 person\n  person 1, 1.0 s: front 1.0 s; facing "
        "camera 1.0 s\n  With no calibration, a field of view of 60 degrees is assumed.\n"
    )


def test_nothing_is_overwritten_unasked_or_for_nothing(tmp_path):
    clip, out = write_clip(tmp_path / "clip.mp4", 2), tmp_path / "out.csv"
    out.write_text(earlier := "source,frame,stamp,id,yaw")
    for arguments, cause in (
        ([clip, "--csv", out], "--overwrite"),
        (["absent.mp4", "--csv", out, "--overwrite"], "nothing is written"),
        ([clip, "--video", clip, "--overwrite"], "is an input"),
        ([clip, "--bag", tmp_path, "--overwrite"], "is an input"),
        ([clip, "--csv", "a", "--jsonl", "a"], "another output"),
        ([clip, "--csv", out / "below"], "out.csv"),
    ):
        result = analyze(*arguments)
        assert result.exit_code == 1 and cause in result.output
    assert out.read_text() == earlier and {path.name for path in tmp_path.iterdir()} == {
        "clip.mp4",
        "out.csv",
    }
    for _ in range(2):
        assert analyze(clip, "--csv", out, "--bag", "bag", "--overwrite").exit_code == 0
    assert out.read_text().startswith(f"{earlier},pitch")


def test_the_nodes_parameter_file_and_the_lens_options(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 2, faces=2)
    (tmp_path / "params.yaml").write_text(
        "/**: {ros__parameters: {max_faces: 1, fov: 30, targets: {robot: {shape: sphere, "
        "position: [0, 0, 0], radius: 0.4}}}}"
    )
    distances = []
    for more in ([], ["--fov", 60]):
        analyze(clip, "--params", "params.yaml", "--jsonl", "out.jsonl", "--overwrite", *more)
        (head,) = rows()[0]["heads"]
        distances.append(head["position"][2])
    assert head["target"] == "robot" and distances[0] / distances[1] == pytest.approx(2.15, rel=0.1)
    (tmp_path / "params.yaml").write_text("/**: {ros__parameters: {max_face: 1}}")
    assert "'max_face' is not a parameter" in analyze(clip, "--params", "params.yaml").output


def test_every_parameter_is_an_option(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 2, faces=2)
    analyze(clip, "--jsonl", "out.jsonl", "--max-faces", 1, "--straight-ahead", 45, 0, 0)
    assert [head["attention"] for head in rows()[0]["heads"]] == ["right_45"]
    assert "from 0.004 to 1" in analyze(clip, "--min-face-size", 7).output


def test_a_photo_needs_no_bag_or_video_library(tmp_path, monkeypatch):
    hide(tmp_path, monkeypatch, "rosbags", "mcap", "zstandard", "av")
    cv2.imwrite("photo.jpg", with_heads((320, 240, 140)))
    assert run("analyze", "photo.jpg").stdout.startswith("1 photo, 1 head")


def test_the_demo_runs_without_ros_and_says_so(tmp_path, monkeypatch):
    hide(tmp_path, monkeypatch, "rclpy")
    done = run("demo", write_clip(tmp_path / "clip.mp4", 5))
    assert "without ROS" in done.stderr and "5 poses for 5 frames" in done.stdout
    assert Video(tmp_path / "headpose_demo.mp4").length() == 5


def test_a_frozen_camera_in_a_bag_is_no_head_and_is_named(tmp_path):
    bag = write_bag(tmp_path / "run", frames=30, sway=0)
    result = analyze(bag, "--jsonl", "out.jsonl")
    assert result.exit_code == 1 and "frozen" in result.output
    assert rows()[15]["heads"] and not any(row["heads"] for row in rows()[17:])
    assert analyze(bag, "--frozen-seconds", 0).exit_code == 0
    assert analyze(write_bag(tmp_path / "simulated", frames=30, sway=0, start=10**9)).exit_code == 0


@pytest.mark.parametrize(
    ("bag", "parameters"), [("depth_first", "depth"), ("depth_late", "depth"), ("cdepth", "cdepth")]
)
def test_recorded_depth(bag, parameters):
    folder = data("field/depth")
    result = analyze(
        folder / bag, "--params", folder / f"{parameters}.yaml", "--jsonl", "out.jsonl"
    )
    distances = [row["heads"][0]["position"][2] for row in rows()]
    assert not result.output and distances == pytest.approx([1.5] * len(distances), abs=0.01)


def test_a_real_infrared_frame_with_glints():
    analyze(
        *(data(f"field/infrared/{name}.bag") for name in ("glint", "clipped")),
        "--jsonl",
        "out.jsonl",
    )
    (head,), (expected,) = (row["heads"] for row in rows())
    assert degrees_between(head["orientation"], expected["orientation"]) < 3
