"""Training the eye network, its labels and its figures."""

import json

import cv2
import numpy as np
import pytest
import torch

from headpose_ros import HeadTracker
from test.support.pictures import with_heads
from training.angles import turns_from_angles
from training.checkpoint import Checkpoint
from training.packs.labels import BOX, GAZE, parse_labels
from training.packs.pack import Pack, write_pack
from training.packs.warp import strip_warp
from training.teachers.eyes import EyeReading
from training.teachers.taught_eyes import eye_labels, faces_with_eyes


def drawn_eyes(gaze, is_open):
    """The portrait with cartoon eyes, whose pupils show a gaze."""
    image = with_heads((128, 128, 122), size=(256, 256))
    for x in (107, 151):
        cv2.ellipse(image, (x, 112), (12, 9), 0, 0, 360, (255,) * 3 if is_open else (140,) * 3, -1)
        if is_open:
            cv2.circle(
                image, (round(x + 16 * gaze[0]), round(112 + 16 * gaze[1])), 4, (0, 0, 0), -1
            )
    return image


def unit_gaze(x, y):
    return [x, y, -np.sqrt(1 - x * x - y * y)]


@pytest.fixture(scope="module")
def eye_pack(tmp_path_factory):
    def photos():
        random = np.random.default_rng(0)
        for number in range(120):
            gaze, is_open = unit_gaze(*random.uniform(-0.4, 0.4, 2)), number % 4 > 0
            row = dict(zip(BOX, (82.0, 67.0, 174.0, 189.0))) | dict(zip(GAZE, map(str, gaze)))
            row |= {"eye_x": 129, "eye_y": 112, "eye_span": 44, "yaw": 0, "pitch": 0, "roll": 0}
            row |= {"eyes_open": int(is_open), "eyes_visible": 1}
            row["split"] = "val" if number < 24 else "train"
            yield (
                f"{number}.png",
                cv2.imencode(".png", drawn_eyes(gaze, is_open))[1].tobytes(),
                [row],
            )

    path = tmp_path_factory.mktemp("eyes") / "eyes.zip"
    write_pack(path, photos())
    return path


def test_what_is_learned_is_what_the_tracker_reports(training, eye_pack, tmp_path):
    options = "--steps", 220, "--set", "recipe.batch_size=48", "--workers", 2
    training("train", "--preset", "eyes", "--data", eye_pack, "--out", tmp_path, *options)
    assert Checkpoint.load(tmp_path).progress.curves[-1]["val_real_gaze"] < 8
    training("export", tmp_path)
    training("evaluate", tmp_path, "--eyes", "--data", eye_pack, "--json", tmp_path / "f.json")
    figures = json.loads((tmp_path / "f.json").read_text())[str(eye_pack)]["all"]
    assert figures["shut found"] == 100 and figures["open as shut"] == 0
    assert figures["yaw slope"] > 0.6 and figures["pitch slope"] > 0.6

    tracker = HeadTracker(backend="cpu", eyes_model=tmp_path / "eyes.onnx")
    (head,) = tracker.estimate(drawn_eyes(unit_gaze(0.35, 0), True))
    assert head.gaze_angles[0] > 10


def test_a_pack_with_no_gaze_is_refused(training, faces, tmp_path):
    refusal = training("train", "--preset", "eyes", "--data", faces, "--out", tmp_path, status=1)
    assert "teach-eyes" in refusal
    assert "says nothing of eyes" in training("evaluate", "--eyes", "--data", faces, status=1)


def test_a_strip_levels_the_eyes_of_any_head():
    angles = torch.tensor(np.random.default_rng(0).uniform(-60, 60, (50, 3)), dtype=torch.float32)
    turns = turns_from_angles(angles)
    warp, _ = strip_warp(turns, 0.0, 0, torch.device("cpu"))
    across = warp.directions(turns[:, :, 0])
    assert across[:, 1].abs().max() < 1e-5 and (across[:, 0] > 0).all()


def test_the_teachers_pull_towards_the_nose_is_undone():
    nose = np.array(unit_gaze(0.0, 0.3))
    into_the_lens = EyeReading(np.array(unit_gaze(0.0, 0.07)), blink=0.1, downcast=-0.25)
    assert abs(float(eye_labels(into_the_lens, nose)["gaze_y"])) < 0.02
    assert eye_labels(into_the_lens._replace(blink=0.6), nose) == {"eyes_visible": 1}


def test_what_is_known_of_a_face_outranks_its_teachers(faces, tmp_path):
    class Teachers:
        def read(self, image):
            return EyeReading(np.array(unit_gaze(0.2, 0.0)), blink=0.1, downcast=0.1)

    known = parse_labels(b"file,eyes_visible\n0.jpg,no\n", "known")
    write_pack(tmp_path / "taught.zip", faces_with_eyes(Pack(faces), Teachers(), known))
    visible, across = Pack(tmp_path / "taught.zip").labels.numbers("eyes_visible", "gaze_x").T
    assert visible[0] == 0 and np.isnan(across[0])
    assert (visible[1:] == 1).all() and (across[1:] > 0.15).all()


def test_more_labels_choose_the_pictures_to_score(training, eye_pack, tmp_path):
    (tmp_path / "some.csv").write_text("file,at_lens\n1.jpg,1\n2.jpg,0\n")
    options = "--eyes", "--labels", tmp_path / "some.csv"
    assert "On 2 of the 120 pictures" in training("evaluate", "--data", eye_pack, *options)


def test_cew_keeps_the_faces_of_one_photo_in_one_split(training, tmp_path):
    for number in range(30):
        for face in (1, 2):
            name = f"closed_eye_{number:04}.jpg_face_{face}.jpg"
            cv2.imwrite(str(tmp_path / name), np.zeros((50, 50, 3), np.uint8))
    training("prepare", "cew", tmp_path, "--out", tmp_path / "cew.zip")
    pack = Pack(tmp_path / "cew.zip")
    splits = pack.labels.words("split")
    assert (splits[::2] == splits[1::2]).all() and {"train", "test"} <= set(splits)
    assert not pack.labels.numbers("eyes_open").any()
    assert pack.image(pack.labels.words("file")[0]).shape == (70, 70)
