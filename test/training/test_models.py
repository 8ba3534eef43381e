import itertools

import pytest
import torch
from torch.nn import functional

from headpose_ros import HeadPoseError
from headpose_ros.inference.check import check, deviation
from headpose_ros.inference.model import BUNDLED, bundled_model
from headpose_ros.inference.onnxruntime import CpuNetwork
from test.support.paths import RELEASED
from training.checkpoint import Checkpoint
from training.export import export
from training.models.regions import REGIONS, RegionHead
from training.overrides import overridden
from training.presets import PRESETS
from training.tasks import make_model


def parameters(preset, *assignments):
    return sum(p.numel() for p in make_model(overridden(PRESETS[preset], assignments)).parameters())


def test_sizes():
    assert parameters("lwposr-fast") <= 159_000
    assert parameters("lwposr-paper") == parameters("lwposr-alpha") == 128_751


@pytest.mark.parametrize(
    "assignments",
    [
        ["pose.encoder_layers=1"],
        ["pose.heads=4"],
        ["pose.activation=gelu"],
        ["pose.positions=learned"],
        ["pose.positions=none"],
        ["pose.stage_weights=1,1,1"],
        ["pose.widths=32,32", "pose.stage_weights=1,2"],
        ["pose.widths=32", "pose.stage_weights=1"],
        ["pose.widths=32,32,32,32", "pose.stage_weights=1,1,1,2", "pose.hidden=64,64,64"],
    ],
    ids=str,
)
def test_each_knob_of_the_papers_ablations_changes_the_network(assignments):
    crops, answers = torch.rand(2, 3, 64, 64) * 255, []
    for chosen in ([], assignments):
        torch.manual_seed(0)
        answers.append(make_model(overridden(PRESETS["lwposr-paper"], chosen))(crops).rotation)
    assert answers[1].shape == (2, 3) and not torch.allclose(*answers)


def test_stage_weights_are_the_papers_and_can_be_learned():
    assert make_model(PRESETS["lwposr-paper"]).stage_weights.tolist() == pytest.approx(
        [0.5 / 3, 0.5 / 3, 2 / 3]
    )
    assert parameters("lwposr-paper", "pose.learn_stage_weights=true") == 128_751 + 3


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("pose.head=2", "pose.heads"),
        ("pose.heads=5", "multiple"),
        ("pose.widths=32,32", "stage_weights"),
        ("recipe.seed=x", "whole"),
    ],
)
def test_a_bad_setting_is_named(assignment, cause):
    with pytest.raises(HeadPoseError, match=cause):
        overridden(PRESETS["lwposr-fast"], [assignment])


@pytest.mark.parametrize("bins", [1, 2, 7])
def test_the_head_max_pools_the_whole_map_and_35_regions(bins):
    features = torch.randn(2, 8, 3 * bins, 3 * bins)
    runs = [slice(a * bins, b * bins) for a, b in itertools.combinations(range(4), 2)]
    expected = [
        functional.adaptive_max_pool2d(features[..., r, c], bins).flatten(2).mT
        for r in runs
        for c in runs
    ]
    pooled = RegionHead(8, 5, bins).pool(features).unbind(1)
    assert REGIONS == 35 and torch.equal(
        pooled[0], functional.adaptive_max_pool2d(features, bins).flatten(2).mT
    )
    assert sorted(part.tolist() for part in pooled) == sorted(part.tolist() for part in expected)


@pytest.mark.parametrize("kind", BUNDLED)
def test_each_shipped_model_is_its_checkpoints_export(kind, tmp_path):
    export(
        Checkpoint.load(bundled_model(kind).with_suffix(".safetensors")), tmp_path / "again.onnx"
    )
    shipped, again = CpuNetwork(bundled_model(kind)), CpuNetwork(tmp_path / "again.onnx")
    pixels = shipped.model.reference.inputs
    # `fit` sets the search constants after the export.
    fitted = {"search": None, "errors": None}
    assert shipped.model.info | fitted == again.model.info | fitted
    assert check(shipped).degrees < 0.01
    assert max(deviation(shipped.run(pixels), again.run(pixels))) < 0.01


@pytest.mark.parametrize("name", ["lwposr-fast", "detector"])
def test_a_released_checkpoint_exports_to_what_its_released_model_gives(name, tmp_path):
    export(Checkpoint.load(RELEASED / f"{name}.safetensors"), tmp_path / "new.onnx")
    old, new = CpuNetwork(RELEASED / f"{name}.onnx"), CpuNetwork(tmp_path / "new.onnx")
    pixels = old.model.reference.inputs
    assert new.model.tensor_names == list(old.run(pixels))
    assert max(deviation(new.run(pixels), old.run(pixels))) < 0.01
    assert old.model.info == new.model.info | {"columns": old.model.info["columns"]}
