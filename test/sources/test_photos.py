import struct

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from headpose_ros import HeadPoseError
from headpose_ros.sources.photos import read_photo
from test.support.pictures import degrees_between, with_heads

BGR = with_heads((230, 200, 170, 10))
PHOTO = Image.fromarray(BGR[..., ::-1])


def turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    PHOTO.rotate(90, expand=True).save(path, exif=exif)


def with_a_hidden_face(path):
    alpha = np.tile(np.where(np.arange(640) < 400, 255, 0).astype(np.uint8), (480, 1))
    Image.fromarray(
        np.dstack([with_heads((230, 200, 170, 10), (520, 200, 130))[..., ::-1], alpha])
    ).save(path)


WAYS = {
    "turned by EXIF.JPG": turned,
    "gray.jpg": lambda path: PHOTO.convert("L").save(path),
    "alpha.png": with_a_hidden_face,
    "palette.png": lambda path: PHOTO.quantize().save(path),
    "CMYK.jpg": lambda path: PHOTO.convert("CMYK").save(path),
    "16 bits, café.png": lambda path: Image.fromarray(
        np.asarray(PHOTO.convert("L")).astype(np.uint16) * 16
    ).save(path),
    "misnamed.jpg": lambda path: PHOTO.save(path, "PNG"),
}


@pytest.mark.parametrize("name", WAYS)
def test_photos_as_people_have_them(tmp_path, tracker, name):
    WAYS[name](tmp_path / name)
    (head,), (expected,) = tracker.estimate(read_photo(tmp_path / name)), tracker.estimate(BGR)
    assert head.box == pytest.approx(expected.box, abs=3)
    assert degrees_between(head.orientation, expected.orientation) < 1.5


def test_fifty_megapixels(tmp_path, tracker):
    PHOTO.convert("L").resize((8192, 6144)).save(tmp_path / "large.jpg")
    (head,), (expected,) = (
        tracker.estimate(read_photo(tmp_path / "large.jpg")),
        tracker.estimate(BGR),
    )
    assert np.array(head.box) / 12.8 == pytest.approx(expected.box, abs=4)


def test_broken_photos_name_their_fault(tmp_path):
    path = tmp_path / "a.jpg"
    PHOTO.save(path)
    whole = path.read_bytes()
    at = whole.index(b"\xff\xc0") + 5
    for data, cause in (
        (whole[:4000], "truncated"),
        (b"", "not a photo"),
        (whole[:at] + b"\xf0" * 4 + whole[at + 4 :], "megapixels"),
    ):
        path.write_bytes(data)
        with pytest.raises(HeadPoseError, match=cause):
            read_photo(path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_exif_orientation_is_as_pillow_shows_it(tmp_path, orientation):
    photo = Image.fromarray(np.random.default_rng(0).integers(0, 255, (300, 20, 3), np.uint8))
    exif = photo.getexif()
    exif[0x0112] = orientation
    photo.save(tmp_path / "a.png", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "a.png")))
    assert np.array_equal(read_photo(tmp_path / "a.png").bgr, expected[..., ::-1])


def test_a_jpeg_whose_header_lies_is_refused_undecoded(tmp_path):
    data = bytearray(cv2.imencode(".jpg", np.zeros((64, 64, 3), np.uint8))[1])
    at = data.index(b"\xff\xc0") + 5
    data[at : at + 4] = struct.pack(">HH", 13_000, 13_000)
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(HeadPoseError, match="says 13000x13000 pixels"):
        read_photo(tmp_path / "a.jpg")
