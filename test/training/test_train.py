"""The commands, end to end."""

import json
import shutil
import socket
import time

import cv2
import numpy as np
import pytest
import torch

from headpose_ros import HeadPoseError, HeadTracker
from headpose_ros.inference.model import bundled_model
from test.support.packs import face_pack
from test.support.paths import RELEASED, ROOT, data, finish, run, start
from test.support.pictures import with_heads
from test.support.rtx import engine_size
from training import portrait
from training.checkpoint import FILE_NAME, Checkpoint
from training.evaluation.search_fit import Candidate, fit

SMALL = ["--set", "recipe.batch_size=16"]
SHIPPED = ROOT / "trained_models/lwposr-fast.safetensors"


def test_a_face_pack_alone_trains_a_model_that_learns_exports_and_runs(training, faces, tmp_path):
    training(
        "train",
        "--preset",
        "lwposr-fast",
        "--data",
        faces,
        "--steps",
        150,
        "--out",
        tmp_path,
        *SMALL,
    )
    assert Checkpoint.load(tmp_path).progress.curves[-1]["val_geodesic"] < 8
    assert cv2.imread(str(tmp_path / "curves.png")) is not None
    assert (tmp_path / "curves.csv").read_text().startswith("step,samples,minutes,rotation")
    training("export", tmp_path)
    training(
        "evaluate",
        tmp_path,
        "--data",
        faces,
        "--hard",
        "--json",
        tmp_path / "f.json",
        "--worst",
        tmp_path / "w.png",
    )
    figures = json.loads((tmp_path / "f.json").read_text())[str(faces)]
    assert (
        figures["all"]["found"] == 100
        and figures["all"]["geodesic"] < 12
        and "sunglasses" in figures
    )
    assert cv2.imread(str(tmp_path / "w.png")).any()


def test_scenes_teach_face_or_not_and_a_run_can_start_from_the_shipped_weights(
    training, faces, scenes, tmp_path
):
    training(
        "train",
        "--preset",
        "lwposr-fast",
        "--data",
        faces,
        scenes,
        "--minutes",
        0.01,
        "--init",
        SHIPPED,
        *("--detector", bundled_model("detector"), "--judge", bundled_model("pose")),
        "--out",
        tmp_path,
    )
    progress = Checkpoint.load(tmp_path).progress
    assert progress.seconds >= 0.6 and progress.curves[-1]["face"] < 0.05


def test_the_detector(training, faces, scenes, tmp_path):
    training(
        "train",
        "--preset",
        "detector",
        "--data",
        scenes,
        faces,
        "--steps",
        200,
        "--out",
        tmp_path,
        *SMALL,
    )
    training("export", tmp_path)
    training("evaluate", tmp_path, "--data", scenes, "--json", tmp_path / "f.json")
    assert json.loads((tmp_path / "f.json").read_text())[str(scenes)]["all"]["recall at 0.1"] == 100


@pytest.mark.parametrize("preset", ["lwposr-paper", "lwposr-alpha"])
def test_the_papers_presets_export_build_and_run_with_the_detector_on_every_frame(
    training, faces, tmp_path, preset, monkeypatch
):
    changes = ["--set", "recipe.batch_size=4", "--set", "recipe.orthogonality=0.1"]
    training(
        "train", "--preset", preset, "--data", faces, "--epochs", 0.4, "--out", tmp_path, *changes
    )
    progress = Checkpoint.load(tmp_path).progress
    assert progress.step == 2 and progress.curves[-1]["orthogonality"] > 0
    training("export", tmp_path)
    tracker = HeadTracker(backend="cpu", pose_model=tmp_path / f"{preset}.onnx")
    calls, detect = [], tracker.search.detector.detect
    monkeypatch.setattr(
        tracker.search.detector, "detect", lambda *a, **k: calls.append(1) or detect(*a, **k)
    )
    heads = [tracker.update(with_heads((300 + 5 * n, 240, 140)), n / 30) for n in range(4)]
    assert [[head.id for head in found] for found in heads] == [[1]] * 4 and len(calls) == 4
    assert heads[0][0].box == pytest.approx((247, 170, 353, 310), abs=15)
    assert len(tracker.estimate(with_heads((300, 240, 140)))) == 1
    assert engine_size(tmp_path / f"{preset}.onnx", "fp16") > 100_000


def test_a_killed_run_resumes_to_the_same_weights(training, faces, tmp_path):
    arguments = [
        "train",
        "--preset",
        "lwposr-fast",
        "--data",
        faces,
        "--steps",
        40,
        *SMALL,
        "--out",
    ]
    process = start(*arguments, tmp_path / "killed", "--save-every", 0.01, module="training")
    while process.poll() is None and not (tmp_path / "killed" / FILE_NAME).exists():
        time.sleep(0.01)
    process.kill()
    finish(process)
    assert 0 < Checkpoint.load(tmp_path / "killed").progress.step < 40
    assert "Resuming" in training(*arguments, tmp_path / "killed")
    training(*arguments, tmp_path / "whole")
    resumed, whole = (
        Checkpoint.load(tmp_path / name).groups["model"] for name in ("killed", "whole")
    )
    assert all(torch.allclose(resumed[name], whole[name], atol=1e-6) for name in whole)
    assert "other settings" in training(
        *arguments, tmp_path / "whole", "--set", "pose.heads=4", status=1
    )


def test_two_processes_under_torchrun(faces, tmp_path, monkeypatch):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    launcher = [
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        port,
        "-m",
        "training",
    ]
    arguments = [
        "train",
        "--preset",
        "lwposr-fast",
        "--data",
        faces,
        "--minutes",
        0.03,
        *SMALL,
        "--out",
        tmp_path,
    ]
    done = run(*launcher, *arguments, module="torch.distributed.run")
    assert done.returncode == 0, done.stderr
    progress = Checkpoint.load(tmp_path).progress
    assert progress.samples == 2 * 16 * progress.step > 0 and done.stdout.count("Done.") == 1


def test_a_pickle_or_a_newer_format_is_refused(tmp_path, monkeypatch):
    torch.save({"a": torch.zeros(1)}, tmp_path / "a.pt")
    with pytest.raises(HeadPoseError, match="not a checkpoint"):
        Checkpoint.load(tmp_path / "a.pt")
    monkeypatch.setattr("training.checkpoint.FORMAT_VERSION", 0)
    with pytest.raises(HeadPoseError, match="newer"):
        Checkpoint.load(SHIPPED)


def zone_folders(root):
    for zone, rolls in {"Mirror": range(18, 38, 2), "wind screen": range(-10, 10, 2)}.items():
        (root / zone).mkdir(parents=True)
        for roll in rolls:
            cv2.imwrite(
                str(root / zone / f"{roll}.PNG"), with_heads((100, 100, 90, roll), size=(200, 200))
            )
    return root


def test_zones_from_folders_of_pictures_become_the_attention_classes(training, tmp_path):
    settings = ["--set", "classifier.backbone=lwposr", "--init", SHIPPED, *SMALL]
    training(
        "train",
        "--preset",
        "regions",
        "--data",
        zone_folders(tmp_path / "zones"),
        "--steps",
        80,
        *settings,
        "--out",
        tmp_path / "run",
    )
    training("export", tmp_path / "run")
    model = tmp_path / "run/regions.onnx"
    tracker = HeadTracker(backend="cpu", attention_model=model)
    heads = [tracker.estimate(with_heads((320, 240, 150, roll)))[0] for roll in (27, -1)]
    assert [head.attention for head in heads] == ["mirror", "wind screen"]
    training("prepare", "folders", tmp_path / "zones", "--out", tmp_path / "zones.zip")
    assert training("evaluate", model, "--data", tmp_path / "zones.zip", "--split", "all").split()[
        -4:
    ] == ["all", "10", "10", "100.00"]
    scored = training("evaluate", model, "--data", tmp_path / "zones")
    assert "On 20 of the 20 pictures" in scored and scored.split()[-3:] == ["10", "10", "100.00"]
    assert engine_size(model, "fp16") > 100_000


@pytest.mark.parametrize(
    ("backbone", "regions"),
    [("test_resnet", "true"), ("test_resnet", "false"), ("test_vit", "true")],
)
def test_timm_backbones_from_a_folder(training, faces, tmp_path, backbone, regions):
    timm = pytest.importorskip("timm", reason="timm needs the [timm] extra")
    timm.models._hub.save_for_hf(
        timm.create_model(backbone), tmp_path / "net", safe_serialization=True
    )
    settings = {
        "backbone": tmp_path / "net",
        "regions": regions,
        "input_size": 160,
        "mirror": "true",
    }
    changes = [
        word for name, value in settings.items() for word in ("--set", f"classifier.{name}={value}")
    ]
    training(
        "train",
        "--preset",
        "regions",
        "--data",
        faces,
        "--steps",
        2,
        *changes,
        *SMALL,
        "--out",
        tmp_path,
    )
    training("export", tmp_path)
    (head,) = HeadTracker(backend="cpu", attention_model=tmp_path / "regions.onnx").estimate(
        portrait.load()
    )
    assert (
        head.attention_scores.keys() == {"left", "right"}
        and np.isfinite(list(head.attention_scores.values())).all()
    )


def test_fit_writes_a_pose_model_that_searches_with_its_own_constants(training, tmp_path):
    scenes, fitted = data("data/scenes.zip"), tmp_path / "fitted.onnx"
    yunet = data("peers/yunet_s_dynamic.onnx")
    training("fit", RELEASED / "lwposr-fast.onnx", yunet, "--data", scenes, "--out", fitted)
    tracker = HeadTracker(backend="cpu", pose_model=fitted, detector_model=yunet)
    assert tracker.search.fit != HeadTracker(backend="cpu").search.fit
    assert len(tracker.estimate(with_heads((150, 200, 120), (480, 260, 190)))) == 2
    assert "exists" in training("fit", "--data", scenes, "--out", fitted, status=1)


def test_the_fit_recovers_the_line_that_made_its_candidates():
    random = np.random.default_rng(0)
    box, face = random.normal(0, 1.5, (2, 20_000))
    is_face = random.logistic(size=20_000) < face + 1.7 * box - 0.9
    candidates = [
        Candidate(box_logit=b, first=f - 3, settled=f - 1, close=f, is_face=truth)
        for b, f, truth in zip(box, face, is_face)
    ]
    found = fit(candidates, least_evidence=1.0)
    assert (found.detector_weight, found.offset) == pytest.approx((1.7, -0.9), abs=0.08)
    assert (found.settling_gain, found.close_look_gain) == pytest.approx((3, 1), abs=0.05)
    with pytest.raises(HeadPoseError, match="Give more photos"):
        fit(candidates[:40], least_evidence=1.0)


def test_a_run_notices_other_data_and_mended_labels(training, faces, tmp_path):
    folder = tmp_path / "unpacked"
    shutil.unpack_archive(faces, folder)
    command = ["train", "--preset", "lwposr-fast", "--steps", 1, *SMALL, "--out", tmp_path / "run"]
    training(*command, "--data", faces)
    assert "already complete" in training(*command, "--data", folder)
    labels = folder / "labels.csv"
    labels.write_text(labels.read_text().replace("0.00,0.00", "5.00,0.00", 1))
    for other in (folder, face_pack(tmp_path / "other.zip", 12)):
        assert "other data, or on other labels" in training(*command, "--data", other, status=1)


def test_from_scratch_no_bundled_weights_take_part(training, faces, scenes, tmp_path, monkeypatch):
    monkeypatch.setattr("onnxruntime.InferenceSession", None)
    training(
        "train", "--preset", "lwposr-fast", "--data", faces, scenes, "--steps", 1, "--out", tmp_path
    )
    assert Checkpoint.load(tmp_path).progress.curves[-1]["face"] > 0


def test_evaluate_and_export_replace_only_their_own_files(training, faces, tmp_path):
    shutil.copy(SHIPPED, tmp_path / "mine.safetensors")
    (mine := tmp_path / "mine.onnx").write_text("mine")
    assert "left alone" in training("export", tmp_path / "mine.safetensors", status=1)
    for option, name in (("--json", "a.json"), ("--worst", "a.png")):
        assert "left alone" in training("evaluate", "--data", faces, option, mine, status=1)
        for _ in range(2):
            training("evaluate", "--data", faces, option, tmp_path / name)
    assert mine.read_text() == "mine"
