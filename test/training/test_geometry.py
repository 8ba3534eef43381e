"""Labels must move with their pixels."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from headpose_ros.attention.classes import CLASSES
from headpose_ros.detection.detector import Detector
from headpose_ros.detection.framing import Framing
from training.angles import angles_from_turns, turns_from_6d, turns_from_angles
from training.packs.labels import BOX
from training.packs.lottery import Lottery
from training.packs.pack import Pack, write_pack
from training.packs.patches import Faces, Patches
from training.packs.scenes import Scenes
from training.packs.warp import Warp, crop_axes
from training.readers.common import encoded
from training.tasks.detector import cell_targets
from training.tasks.pose import class_targets


def test_the_data_sets_angles():
    angles = np.random.default_rng(0).uniform(-89, 89, (100, 3))
    turns = turns_from_angles(torch.from_numpy(angles))
    expected = Rotation.from_euler(
        "XYZ", angles[:, [1, 0, 2]] * (-1, 1, 1), degrees=True
    ).as_matrix()
    assert turns.numpy() == pytest.approx(expected)
    assert angles_from_turns(expected) == pytest.approx(angles)
    assert turns_from_6d(
        torch.cat([3 * turns[:, :, 2], turns[:, :, 1] + turns[:, :, 2]], 1)
    ).numpy() == pytest.approx(expected)


def test_the_data_sets_positive_yaw_is_the_persons_own_right():
    turns = turns_from_angles(torch.tensor([[yaw, 0.0, 0.0] for yaw in (80, 45, 0, -45, -80)]))
    assert [CLASSES[index] for index in class_targets(turns).argmax(1)] == [
        "right_90",
        "right_45",
        "front",
        "left_45",
        "left_90",
    ]


@pytest.mark.parametrize("side", [40.0, 70.0, 233.3])
def test_points_on_a_head_follow_the_warp(tmp_path, side):
    torch.manual_seed(0)
    centre, eyes = np.array([131.3, 140.6]), torch.tensor([[0.05, -0.1, 0.3]]).expand(16, 3)
    turn = turns_from_angles(torch.tensor([[30.0, -20.0, 10.0]])).expand(16, 3, 3)
    on_head = torch.tensor([0.3, 0.4, -0.2])

    def spot(eyes, turns, point):
        return eyes[:, :2] + eyes[:, 2:] * (turns[:, :2] @ point[..., None])[..., 0]

    x, y = centre + side * spot(eyes, turn, on_head)[0].numpy()
    columns, rows = np.meshgrid(np.arange(300), np.arange(260))
    image = (255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (side / 25) ** 2)).astype(
        np.uint8
    )
    patches = Patches(tmp_path, 64)
    patches.add(patches.cut(image, *centre, side))
    warp = Warp(
        torch.randn(16, 2) * 0.05, torch.rand(16) * 0.4 + 0.8, torch.randn(16), torch.rand(16) < 0.5
    )
    crops = warp.crops(
        *patches.take(np.zeros(16, int)), 64, torch.tensor([[-9.0, -9, 9, 9]]).expand(16, 4)
    )[:, 0]
    axis, _ = crop_axes(64, 64, crops.device)
    found = torch.stack([(crops.sum(d) * axis).sum(1) / crops.sum((1, 2)) for d in (1, 2)], 1)
    mirrored_point = on_head * torch.where(warp.mirror[:, None], torch.tensor([-1.0, 1, 1]), 1.0)
    assert torch.allclose(
        found, spot(warp.eyes(eyes), warp.turns(turn), mirrored_point), atol=0.003
    )
    assert torch.allclose(torch.linalg.det(warp.turns(turn)), torch.ones(16), atol=1e-5)


def test_the_runtime_decodes_the_detectors_targets_to_their_boxes():
    for centre_x, centre_y, height in np.random.default_rng(0).uniform(
        (1, 1, 14), (127, 127, 120), (100, 3)
    ):
        targets = cell_targets(np.array([[centre_x, centre_y, 0.8 * height, height, 0]]))
        face, _, offset, log_size = np.split(targets[None], [1, 2, 4], axis=1)
        outputs = {"box_logit": face, "box_offset": offset, "box_log_size": log_size}
        boxes = [(*box, logit) for box, logit in Detector(None)._decode(outputs, None, 0.01)]
        half = np.array([0.4, 0.5]) * height
        assert len(boxes) and not (targets[0] * targets[1]).any()
        assert np.allclose(
            np.array(boxes)[:, :4],
            [*((centre_x, centre_y) - half), *np.add((centre_x, centre_y), half)],
            atol=1e-3,
        )


def test_boxes_follow_their_faces_into_the_detectors_views(scenes, tmp_path):
    data, random = Scenes([Pack(scenes)], "train", tmp_path), np.random.default_rng(0)
    offsets = []
    for _ in range(100):
        view, ((x, y, _, height, _),) = data.view(data.near_a_face(random), random)
        if height < min(x, y, 128 - x, 128 - y):
            rows, columns = np.nonzero((np.abs(view - 139.0) > 25) | (view < 120))
            offsets.append(
                np.hypot((columns.min() + columns.max()) / 2 - x, (rows.min() + rows.max()) / 2 - y)
                / height
            )
    assert len(offsets) > 10 and max(offsets) < 0.12


def test_only_a_teachers_labels_are_corrected(tmp_path):
    picture, place = encoded(np.zeros((64, 64), np.uint8)), dict(zip(BOX, (8, 8, 56, 56)))
    poses = [(40, "model"), (-40, "model"), (90, "model"), (40, "dataset")]
    rows = [place | {"yaw": yaw, "pitch": 5, "roll": 7, "pose_label": by} for yaw, by in poses]
    write_pack(tmp_path / "a.zip", [("a.jpg", picture, rows)])
    faces = Faces([Pack(tmp_path / "a.zip")], "train", tmp_path, (1, 64), Framing(), False)
    before = faces.turns
    faces.correct_teacher(1.05, 2.0)
    expected = [[42, 3, 7], [-42, 3, 7], [90, 3, 7], [40, 5, 7]]
    assert faces.angles.numpy() == pytest.approx(np.array(expected))
    # The nose points against the third column, and y is down.
    assert -faces.turns[0, 1, 2] > -before[0, 1, 2]


def test_draws_follow_their_weights():
    drawn = Lottery([1, 0, 3]).draw(np.random.default_rng(0), 20000)
    assert np.bincount(drawn) / 20000 == pytest.approx([0.25, 0, 0.75], abs=0.01)
