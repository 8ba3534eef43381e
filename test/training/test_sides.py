"""What training needs for heads from every side."""

import csv
import json
import shutil

import cv2
import numpy as np
import pytest
import torch

from headpose_ros import HeadPoseError, HeadTracker
from headpose_ros.inference.model import bundled_model
from test.support.packs import face_pack
from test.support.paths import ROOT, data
from test.support.pictures import with_heads
from training.angles import turns_from_angles
from training.evaluation import error_fit
from training.packs.degrade import wear_mask
from training.packs.face_or_not import FaceOrNot
from training.packs.labels import BOX
from training.packs.pack import Pack, write_pack
from training.readers.common import encoded
from training.runtime import Framing

FULL_TURN = ROOT / "test/clips/full-turn.mp4"


def from_behind(frame):
    """A picture and its true box. Frame 52 is at 150 degrees, and frame 60 at 177."""
    video = cv2.VideoCapture(str(FULL_TURN))
    frames = json.loads(FULL_TURN.with_suffix(".json").read_text())["frames"]
    image = [video.read()[1] for _ in range(frame + 1)][-1]
    return image, dict(zip(BOX, frames[frame]["heads"][0]["box"]))


@pytest.fixture
def backs(tmp_path):
    image, box = from_behind(52)
    write_pack(tmp_path / "backs.zip", [("back.jpg", encoded(image), [box | {"facing": 180}])])
    return tmp_path / "backs.zip"


def test_a_head_model_trains_from_the_face_networks_weights(training, faces, backs, tmp_path):
    start, run = bundled_model("pose").with_suffix(".safetensors"), tmp_path / "run"
    training(
        *("train", "--preset", "lwposr-head", "--data", faces, backs, "--init", start),
        *("--steps", 2, "--set", "recipe.batch_size=16", "--out", run),
    )
    with open(run / "curves.csv") as curves:
        # It reads the back as a face so far, and is told off for that.
        assert float(next(csv.DictReader(curves))["side"]) > 0.05
    training("export", run)
    tracker = HeadTracker(backend="cpu", head_model=run / "lwposr-head.onnx")
    assert tracker.sides.head.framing.spans == 4
    with pytest.raises(HeadPoseError, match="is a head model, not a pose model"):
        HeadTracker(backend="cpu", pose_model=run / "lwposr-head.onnx")


@pytest.mark.parametrize("whole_heads", [False, True])
def test_the_back_of_a_head_is_a_head_and_no_face(backs, tmp_path, whole_heads):
    examples = FaceOrNot(
        [Pack(backs)],
        tmp_path,
        (1, 64),
        Framing(),
        detector=None,
        judge=None,
        whole_heads=whole_heads,
    )
    assert {examples.facing[index] for index in examples.faces} == ({180} if whole_heads else set())


def test_no_mask_is_painted_on_the_back_of_a_head():
    turns = turns_from_angles(torch.tensor([[0.0, 0, 0], [180, 0, 0]]))
    painted = wear_mask(torch.zeros(2, 1, 64, 64), turns, torch.tensor([[0, 0, 0.3]] * 2))
    assert painted[0].any() and not painted[1].any()


def test_hard_hat_workers_are_unstretched_and_taken_once(training, tmp_path):
    for folder, names in (("train", ["a_jpg.rf.1", "a_jpg.rf.2"]), ("valid", ["b_jpg.rf.1"])):
        for part in ("images", "labels"):
            (tmp_path / folder / part).mkdir(parents=True)
        for name in names:
            cv2.imwrite(
                str(tmp_path / folder / f"images/{name}.jpg"), np.zeros((400, 400, 3), "u1")
            )
            (tmp_path / folder / f"labels/{name}.txt").write_text("1 0.25 0.5 0.1105 0.195\n")
    training("prepare", "hard-hat", tmp_path, "--out", tmp_path / "a.zip")
    pack = Pack(tmp_path / "a.zip")
    assert pack.labels.words("split").tolist() == ["train", "val"]
    assert pack.image("val-b_jpg.jpg").shape == (400, 600)
    assert pack.labels.numbers(*BOX)[0] == pytest.approx([133.4, 186.7, 165.6, 229.4], abs=0.1)
    (tmp_path / "valid/labels/b_jpg.rf.1.txt").write_text("1 0.25")
    refusal = training("prepare", "hard-hat", tmp_path, "--out", tmp_path / "b.zip", status=1)
    assert "not a YOLO label file" in refusal


def test_sides_boxes_who_is_turned_away(training, tmp_path):
    teacher, out = data("peers/yolov9_n_wholebody25_480x640.onnx"), tmp_path / "sides.zip"
    (image, box), face = from_behind(60), dict(zip(BOX, (107.0, 170.0, 213.0, 310.0)))
    photos = [
        ("face.jpg", encoded(with_heads((160, 240, 140))), [face]),
        ("back.jpg", encoded(image), [{"x0": ""}]),
    ]
    write_pack(scenes := tmp_path / "scenes.zip", photos)
    training("sides", scenes, "--teacher", teacher, "--out", out)
    kept, added = Pack(out).labels.numbers(*BOX, "ignore", "facing")
    assert kept[:5].tolist() == [*face.values(), 0] and kept[5] <= 45
    assert added[:4] == pytest.approx(list(box.values()), abs=12) and added[5] >= 135
    wrong = training(
        "sides", scenes, "--teacher", bundled_model("pose"), "--out", tmp_path / "b.zip", status=1
    )
    assert "is not YOLOv9" in wrong


def test_evaluate_scores_clips_and_backs(training, backs, tmp_path):
    training("evaluate", "--data", FULL_TURN, backs, "--json", tmp_path / "figures.json")
    report = json.loads((tmp_path / "figures.json").read_text())
    clip = report["clips"]["all"]
    assert (clip["frames"], clip["one id"]) == (120, 100) and 1 < clip["geodesic"] < 12
    assert report[str(backs)]["from behind"]["as back"] == 100
    alone = shutil.copy(FULL_TURN, tmp_path)
    assert "no truth beside it" in training("evaluate", "--data", alone, status=1)


def test_the_error_fit_recovers_the_noise_that_made_its_misses():
    random = np.random.default_rng(0)
    misses = [
        error_fit.Miss(random.normal(0, 1.4, 3), random.normal(0, 0.1, 2), random.normal(0, 0.05))
        for _ in range(5000)
    ]
    found = error_fit.fit(misses)
    assert (found.rotation_factor, found.eye_point, found.size) == pytest.approx(
        (1.4, 0.1, 0.05), rel=0.05
    )
    with pytest.raises(HeadPoseError, match="Give more"):
        error_fit.fit(misses[:50])


def test_fitted_errors_set_the_covariance(training, tracker, tmp_path):
    faces, out = face_pack(tmp_path / "faces.zip", 660), tmp_path / "fitted.onnx"
    training("fit", "--data", faces, "--out", out)
    fitted = HeadTracker(backend="cpu", pose_model=out)
    factor = fitted.pose.errors.rotation_factor / tracker.pose.errors.rotation_factor
    image = with_heads((320, 240, 140))
    (before,), (after,) = tracker.estimate(image), fitted.estimate(image)
    assert fitted.search.fit == tracker.search.fit and factor != 1
    assert after.covariance[5, 5] == pytest.approx(before.covariance[5, 5] * factor**2, rel=0.01)
