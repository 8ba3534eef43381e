"""The readers, on files built from each set's published format."""

import json

import cv2
import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from headpose_ros import Camera
from headpose_ros.inference.model import bundled_model
from test.support.paths import data
from test.support.pictures import with_heads, write_clip
from training.packs.labels import ANGLES, BOX, EYES
from training.packs.pack import Pack, write_pack
from training.readers.common import encoded, eyes_of


@pytest.fixture
def prepared(training, tmp_path):
    def prepare(name):
        training("prepare", name, tmp_path / "set", "--out", tmp_path / "pack.zip")
        return Pack(tmp_path / "pack.zip")

    return prepare


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image)
    return path


def eyes_are_on_the_face(pack, tracker):
    for image, rows in pack.photos(None, 3):
        (head,) = tracker.estimate(image)
        x0, y0, x1, y1 = head.box
        x, y, span = rows.numbers(*EYES)[0]
        assert (x, y, span) == pytest.approx(
            ((x0 + x1) / 2, y0 + 0.36 * (y1 - y0), (y1 - y0) / 2.85), abs=0.25 * span
        )


@pytest.mark.parametrize("name", ["300w-lp", "aflw2000"])
def test_300w_lp_and_aflw2000(prepared, tmp_path, tracker, name):
    path = save(tmp_path / "set/AFW/AFW_1_1_0.jpg", with_heads((200, 230, 244), size=(450, 450)))
    fit = {"Pose_Para": [[0.02, -0.01, 0.05, 202, 215, 0, 86 / 63400]]}
    if name == "aflw2000":
        fit["pt3d_68"] = np.zeros((3, 68))
        fit["pt3d_68"][:2, 36:42], fit["pt3d_68"][:2, 42:48] = [[160], [197]], [[246], [201]]
    savemat(path.with_suffix(".mat"), fit)
    pack = prepared(name)
    assert pack.labels.numbers(*ANGLES)[0] == pytest.approx(
        np.degrees([-0.01, 0.02, 0.05]), abs=0.01
    )
    assert pack.labels.words("split").tolist() == ["test" if name == "aflw2000" else "train"]
    eyes_are_on_the_face(pack, tracker)


def test_biwi(prepared, tmp_path, tracker):
    extrinsic = Rotation.from_euler("y", 2, degrees=True)
    sight = Rotation.from_euler("y", np.arctan(150 / 500))
    turn = extrinsic.inv() * sight * Rotation.from_euler("XYZ", [-5, 10, 3], degrees=True)
    centre = extrinsic.inv().apply(np.array([300.0, 0, 1000]) - (20, 0, 0))
    for video in ("01", "02", "03"):
        folder = save(
            tmp_path / f"set/faces_0/{video}/frame_00003_rgb.png", with_heads((470, 240, 90))
        ).parent
        save(folder / "frame_00004_rgb.png", with_heads())
        calibration = [
            500,
            0,
            320,
            0,
            500,
            240,
            0,
            0,
            1,
            0,
            0,
            0,
            0,
            *extrinsic.as_matrix().ravel(),
            20,
            0,
            0,
            640,
            480,
        ]
        (folder / "rgb.cal").write_text(" \n".join(map(str, calibration)))
        for frame in (3, 4):
            np.savetxt(folder / f"frame_0000{frame}_pose.txt", np.r_[turn.as_matrix(), [centre]])
    pack = prepared("biwi")
    assert pack.labels.words("split").tolist() == ["train", "train", "test"]
    assert pack.labels.numbers(*ANGLES)[0] == pytest.approx([10, 5, 3], abs=0.01)
    eyes_are_on_the_face(pack, tracker)


def test_mtfl(prepared, tmp_path, tracker):
    save(tmp_path / "set/lfw/a.jpg", with_heads((125, 125, 122), size=(250, 250)))
    landmarks = "105 148 126 106 145 108 111 134 151 154"
    (tmp_path / "set/training.txt").write_text(f"lfw\\a.jpg {landmarks} 1 2 2 3\n \n")
    save(tmp_path / "set/AFLW/b.jpg", with_heads((125, 125, 122), size=(250, 250)))
    (tmp_path / "set/testing.txt").write_text(f" AFLW/b.jpg {landmarks} 1 2 2 5\n")
    pack = prepared("mtfl")
    assert pack.labels.words("coarse").tolist() == ["front", "right_profile"]
    ((image, rows),) = pack.photos("test")
    assert rows.numbers(*BOX)[0] == pytest.approx(tracker.estimate(image)[0].box, abs=10)


def test_wider_face(prepared, tmp_path):
    def cells(*values):
        column = np.empty((len(values), 1), object)
        for index, value in enumerate(values):
            column[index, 0] = value
        return column

    save(tmp_path / "set/WIDER_train/images/0--Parade/a.jpg", with_heads())
    table = {
        "file_list": cells(cells("a", "absent")),
        "face_bbx_list": cells(
            cells(np.array([[10, 20, 30, 40], [5, 5, 0, 0], [1, 2, 3, 4]]), np.ones((1, 4)))
        ),
        "invalid_label_list": cells(cells(np.array([[0], [0], [1]]), np.zeros((1, 1)))),
    }
    savemat(tmp_path / "set/wider_face_train.mat", table)
    pack = prepared("wider")
    assert pack.is_scenes
    assert pack.labels.numbers(*BOX, "ignore").tolist() == [
        [9.5, 19.5, 39.5, 59.5, 0],
        [0.5, 1.5, 3.5, 5.5, 1],
    ]


def test_a_folder_that_is_not_the_set_leaves_no_file(training, tmp_path):
    assert "Nothing was found" in training(
        "prepare", "biwi", tmp_path, "--out", tmp_path / "a.zip", status=1
    )
    assert not list(tmp_path.iterdir())


def test_label_makes_packs_of_ones_own_recordings(training, tmp_path, tracker):
    clip, photo = (
        write_clip(tmp_path / "clip.mp4", 21),
        save(tmp_path / "a.png", with_heads((520, 240, 120, 20))),
    )
    training("label", clip, photo, "--out", tmp_path / "own.zip")
    pack = Pack(tmp_path / "own.zip")
    assert pack.labels.words("pose_label").tolist() == ["model"] * 4
    # Off the axis too, the angles are against the line of sight.
    assert pack.labels.numbers(*ANGLES)[-1] == pytest.approx([0, 0, -17], abs=9)
    assert "100.00" in training("evaluate", "--data", pack.path, "--split", "all")
    training("label", clip, "--scenes", "--out", tmp_path / "scenes.zip")
    assert Pack(tmp_path / "scenes.zip").is_scenes


def voc(width, height, *boxes):
    edges = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    objects = "".join(f"<object><bndbox>{edges.format(*box)}</bndbox></object>" for box in boxes)
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return f"<annotation>{size}{objects}</annotation>"


def test_voc_boxes_shrink_with_their_photos(prepared, tmp_path):
    notes = {
        "large": voc(2048, 1536, (100, 200, 300, 400.5), (9, 9, 9, 9)),
        "nobody": voc(2048, 1536),
        "turned": voc(1536, 2048, (1, 1, 50, 50)),
    }
    for name in (*notes, "unlabelled"):
        save(tmp_path / f"set/images/{name}.JPG", with_heads(size=(2048, 1536)))
    for name, text in notes.items():
        (tmp_path / f"set/{name}.xml").write_text(text)
    pack = prepared("voc")
    assert pack.is_scenes and pack.labels.words("file").tolist() == ["large.JPG", "nobody.JPG"]
    assert pack.image("large.JPG").shape == (768, 1024)
    np.testing.assert_equal(pack.labels.numbers(*BOX), [[50, 100, 150, 200.25], [np.nan] * 4])


@pytest.mark.parametrize("text", ["<annotation>", "<annotation/>", voc(640, 480, ("a", 1, 2, 3))])
def test_a_broken_voc_file_is_named(training, tmp_path, text):
    save(tmp_path / "set/a.png", with_heads()).with_suffix(".xml").write_text(text)
    out = tmp_path / "pack.zip"
    assert "a.xml" in training("prepare", "voc", tmp_path / "set", "--out", out, status=1)
    assert not out.exists()


def test_photos_of_nobody(prepared, tmp_path):
    for room in ("hall", "yard"):
        save(tmp_path / f"set/{room}/1.png", with_heads())
    pack = prepared("empty")
    assert pack.is_scenes and len(pack.labels) == 2 and np.isnan(pack.labels.numbers(*BOX)).all()


@pytest.fixture
def half_boxed(tmp_path):
    """Two faces, of which the left one has a box; and a photo of nobody."""
    both = encoded(with_heads((160, 240, 140, 20), (480, 200, 100)))
    box = dict(zip(BOX, (107.0, 170.0, 213.0, 310.0))) | {"split": "val"}
    photos = [("both.jpg", both, [box]), ("none.jpg", encoded(with_heads()), [{"x0": ""}])]
    write_pack(tmp_path / "scenes.zip", photos)
    return tmp_path / "scenes.zip"


def test_mend_marks_the_faces_that_have_no_box(training, half_boxed, tmp_path):
    out = tmp_path / "mended.zip"
    training("mend", half_boxed, "--detector", bundled_model("detector"), "--out", out)
    labels = Pack(out).labels
    kept, added, nobody = labels.numbers(*BOX, "ignore")
    assert kept.tolist() == [107, 170, 213, 310, 0] and np.isnan(nobody).all()
    assert added == pytest.approx([442, 150, 518, 250, 1], abs=12) and added[4] == 1
    assert labels.words("split").tolist() == ["val", "val", ""]


def test_teach_labels_the_boxed_faces(training, half_boxed, tmp_path, tracker):
    out, teacher = tmp_path / "faces.zip", data("peers/opnet-0.4-small-int8.onnx")
    training("teach", half_boxed, "--teacher", teacher, "--out", out)
    pack = Pack(out)
    assert pack.labels.words("pose_label").tolist() == ["model"]
    assert pack.labels.numbers(*ANGLES)[0] == pytest.approx([0, 0, -17], abs=9)
    ((image, rows),) = pack.photos("val", 3)
    (head,), camera = tracker.estimate(image), Camera.from_fov(*image.shape[1::-1])
    assert rows.numbers(*EYES)[0] == pytest.approx(eyes_of(head, camera, 0.063), abs=4)


def test_mend_and_teach_name_the_wrong_kind_of_file(training, half_boxed, faces, tmp_path):
    pose, detector, out = bundled_model("pose"), bundled_model("detector"), tmp_path / "a.zip"
    for cause, arguments in {
        "not a face detector": ("mend", half_boxed, "--detector", pose),
        "not a pack of scenes": ("mend", faces, "--detector", detector),
        "not OpNet": ("teach", half_boxed, "--teacher", pose),
    }.items():
        assert cause in training(*arguments, "--out", out, status=1)


@pytest.mark.parametrize("layout", ["{split}/0001.{end}", "{end}/{split}/0001.{end}"])
def test_voc_photos_of_one_name_each_get_their_own_boxes(training, tmp_path, layout):
    for split, right in (("train", 20), ("val", 30)):
        photo, notes = (
            tmp_path / "voc" / layout.format(split=split, end=e) for e in ("jpg", "xml")
        )
        for path in (photo, notes):
            path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(photo), np.zeros((40, 40), np.uint8))
        notes.write_text(
            "<annotation><size><width>40</width><height>40</height></size><object><bndbox>"
            f"<xmin>1</xmin><ymin>1</ymin><xmax>{right}</xmax><ymax>9</ymax></bndbox></object>"
            "</annotation>"
        )
    training("prepare", "voc", tmp_path / "voc", "--out", tmp_path / "voc.zip")
    labels = Pack(tmp_path / "voc.zip").labels
    assert [name.split("/")[-2] for name in labels.words("file")] == ["train", "val"]
    assert labels.numbers("x1").ravel().tolist() == [20, 30]


def test_fairface_is_scored_by_group(training, tmp_path):
    (tmp_path / "val").mkdir()
    cv2.imwrite(str(tmp_path / "val/1.jpg"), with_heads((112, 112, 170), size=(224, 224)))
    cv2.imwrite(str(tmp_path / "val/2.jpg"), with_heads(size=(224, 224)))
    out, figures = tmp_path / "fairface.zip", tmp_path / "figures.json"
    assert "lacks" in training("prepare", "fairface", tmp_path, "--out", out, status=1)
    (tmp_path / "fairface_label_val.csv").write_text(
        "file,age,gender,race\nval/1.jpg,40-49,Female,White\nval/2.jpg,03-Sep,Female,Black\n"
    )
    training("prepare", "fairface", tmp_path, "--out", out)
    training("evaluate", "--data", out, "--json", figures)
    table = json.loads(figures.read_text())[str(out)]
    found = [table[name]["found"] for name in ("age 40-49", "age 3-9", "gender Female")]
    assert found == [100, 0, 50]
