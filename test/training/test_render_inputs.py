"""The renderer's parts that need neither its assets nor OpenGL."""

import csv
import hashlib
import io
import json

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Camera, HeadPoseError, HeadTracker
from test.support.paths import ROOT
from training.packs.labels import ANGLES, BOX, parse_labels
from training.packs.pack import write_pack
from training.render import download
from training.render.assets import cache_path
from training.render.clips import FACE_FRAME
from training.render.people.mesh import Wrap, directions
from training.render.script import read_script
from training.render.stage import NOSE, turn_of
from training.render.textures import Backgrounds

CLIPS = ROOT / "test/clips"


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def labels_of(*rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, ["file", *rows[0]])
    writer.writeheader()
    writer.writerows({"file": "a.jpg"} | row for row in rows)
    return parse_labels(text.getvalue().encode(), "labels.csv")


def test_quaternions_keep_their_rotation_all_the_way_round():
    turns = [turn_of(yaw, pitch, 10) for yaw in range(-180, 180, 15) for pitch in (0, 40)]
    labels = labels_of(*(dict(zip(("qx", "qy", "qz", "qw"), turn.as_quat())) for turn in turns))
    for turn, (yaw, pitch, roll) in zip(turns, labels.numbers(*ANGLES)):
        read = Rotation.from_euler("XYZ", [-pitch, yaw, roll], degrees=True)
        assert (read * turn.inv()).magnitude() < 1e-6


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"qx": 0, "qy": 0, "qz": 0, "qw": 0}, "not of length 1"),
        ({"qx": "", "qy": "", "qz": "", "qw": ""}, "'qx' is missing"),
        ({"qx": 0, "qy": 0, "qz": 1}, "'qw' is missing"),
        ({"qw": 1, "yaw": 0}, "both angles and a quaternion"),
        ({"gaze_x": 0, "gaze_y": 0, "gaze_z": 2}, "not of length 1"),
        ({"eyes_open": 80}, "eyes_open is 80"),
    ],
)
def test_bad_labels_are_refused(row, message):
    with pytest.raises(HeadPoseError, match=message):
        labels_of(row)


def test_turns_have_the_nodes_angles():
    assert turn_of(90).apply(NOSE) == pytest.approx([1, 0, 0])
    assert turn_of(0, 90).apply(NOSE) == pytest.approx([0, 1, 0])
    relative = FACE_FRAME.inv() * turn_of(130, 20, -10) * FACE_FRAME
    assert relative.as_euler("ZYX", degrees=True) == pytest.approx([130, 20, -10])


def test_cloth_is_stretched_over_hollows():
    cube = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)] + [[0, 0, 0.5]])
    ahead = directions(np.zeros(1), np.zeros(1))
    assert Wrap(cube, np.zeros(3)).at(ahead, gap=0.1)[0] == pytest.approx([0, 0, 1.1])


def test_absent_or_damaged_assets_name_the_cure(training, tmp_path, empty_cache):
    command = ("render", "faces", "--out", tmp_path / "faces.zip")
    assert "Get them with: python -m training render assets" in training(*command, status=1)
    cache_path().parent.mkdir(parents=True)
    cache_path().write_bytes(b"PK\x03\x04 cut short")
    assert "is damaged" in training(*command, status=1)
    assert not (tmp_path / "faces.zip").exists()


def test_archives_are_checked_before_they_are_read(training, tmp_path, empty_cache, monkeypatch):
    command = ("render", "assets", "--archives", tmp_path)
    assert f"has no {download.MESHES.name}" in training(*command, status=1)
    for archive in (download.MESHES, download.SHAPES):
        (tmp_path / archive.name).write_bytes(b"something else")
    assert f"{download.MESHES.name} does not have the expected" in training(*command, status=1)
    digest = hashlib.sha256(b"something else").hexdigest()
    monkeypatch.setattr(download, "MESHES", download.MESHES._replace(sha256=digest))
    assert f"{download.SHAPES.name} does not have the expected" in training(*command, status=1)
    assert not cache_path().exists()


def test_a_missing_client_is_named(training, tmp_path, empty_cache, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "npm is not installed" in training("render", "assets", status=1)


@pytest.mark.parametrize("kind", ["faces", "scenes"])
def test_packs_replace_nothing(training, tmp_path, kind):
    (tmp_path / "old.zip").write_text("mine")
    assert "exists" in training("render", kind, "--out", tmp_path / "old.zip", status=1)
    assert (tmp_path / "old.zip").read_text() == "mine"


def test_backgrounds_keep_to_their_split_and_show_nobody(tmp_path):
    def photo(level, box, split):
        encoded = cv2.imencode(".png", np.full((8, 8, 3), level, np.uint8))[1].tobytes()
        return f"{level}.png", encoded, [dict(zip(BOX, box)) | {"split": split}]

    nobody, pack = [""] * 4, tmp_path / "rooms.zip"
    write_pack(
        pack, [photo(1, nobody, "train"), photo(2, (0, 0, 5, 5), "train"), photo(3, nobody, "val")]
    )
    random = np.random.default_rng(0)
    for split, level in (("train", 1), ("val", 3), ("test", 3)):
        assert {Backgrounds(pack, split).photo(random).max() for _ in range(10)} == {level}
    with pytest.raises(HeadPoseError, match="has no photos"):
        Backgrounds(tmp_path, "train")


def test_keys_carry_over_and_hold(tmp_path):
    keys = "[{time: 1, pitch: 10}, {time: 3, yaw: 360}, {time: 4}]"
    (tmp_path / "s.yaml").write_text(f"seconds: 5\npeople: [{{seed: 1, keys: {keys}}}]")
    (role,) = read_script(tmp_path / "s.yaml").roles
    assert [role.at(time)["yaw"] for time in (0, 1, 3, 3.5, 9)] == [0, 0, 360, 360, 360]
    assert 90 < role.at(2)["yaw"] < 270 and role.at(4)["pitch"] == 10


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("[{time: 0, yaw: left}]", "Give a number"),
        ("[{time: 0, jaw: 3}]", "has 'jaw'"),
        ("[{time: 0, position: [0, 1]}]", "a list of 3 numbers"),
        ("[{time: 0, position: [0, 0, 0]}]", "Move it away"),
        ("[{time: 0, eyes_open: 2}]", "from 0 to 1"),
        ("[{time: 1}, {time: 1}]", "rising order"),
        ("[{yaw: 1}]", "Give it time"),
        ("[]", "one or more"),
        ("[", "not YAML"),
    ],
)
def test_bad_scripts_are_refused(training, tmp_path, keys, message):
    script = tmp_path / "script.yaml"
    script.write_text(f"seconds: 1\npeople: [{{seed: 1, keys: {keys}}}]")
    output = training("render", "clip", script, "--out", tmp_path / "clip.mp4", status=1)
    assert message in output and output.count("\n") == 1
    assert list(tmp_path.iterdir()) == [script]


@pytest.mark.parametrize("name", ["profiles", "full-turn", "still", "crossing"])
def test_committed_clips_agree_with_their_scripts_and_the_tracker(name):
    truth = json.loads((CLIPS / f"{name}.json").read_text())
    script, video = read_script(CLIPS / f"{name}.yaml"), cv2.VideoCapture(f"{CLIPS / name}.mp4")
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == len(truth["frames"]) == len(script.stamps)
    for frame in truth["frames"]:
        for head, role in zip(frame["heads"], script.roles):
            scripted = role.at(frame["stamp"])["position"]
            assert head["position"] == pytest.approx(scripted, abs=1e-3)

    found = HeadTracker(backend="cpu").estimate(video.read()[1], Camera(**truth["camera"]))
    assert len(found) == len(truth["people"])
    for true in truth["frames"][0]["heads"]:
        head = min(found, key=lambda head: np.linalg.norm(head.position - true["position"]))
        assert head.position == pytest.approx(true["position"], abs=0.25)
        error = Rotation.from_quat(head.orientation) * Rotation.from_quat(true["orientation"]).inv()
        assert np.degrees(error.magnitude()) < 15
