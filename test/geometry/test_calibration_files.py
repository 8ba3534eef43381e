import cv2
import numpy as np
import pytest

from headpose_ros import Camera, HeadPoseError
from test.support.paths import data

K, D = [500.0, 0, 321, 0, 502, 239, 0, 0, 1], [-0.2, 0.1, 0.001, 0.002, 0.03]
EXPECTED = Camera(640, 480, 500, 502, 321, 239, "plumb_bob", tuple(D))
INI = """# oST version 5.0 parameters
[image]
width
640
; a comment
height
480
[narrow_stereo]
camera matrix
500 0 321
0 502 239
0 0 1
distortion
-0.2 0.1 0.001 0.002 0.03
rectification
1 0 0
0 1 0
0 0 1
"""
KALIBR = (
    "cam0: {camera_model: pinhole, intrinsics: [500, 502, 321, 239], resolution: [640, 480], "
    "distortion_model: equidistant, distortion_coeffs: [0.1, 0, 0, 0]}\n"
)


def read(tmp_path, text):
    (tmp_path / "lens").write_text(text)
    return Camera.from_yaml(tmp_path / "lens")


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_what_opencv_writes(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"lens.{suffix}"), cv2.FILE_STORAGE_WRITE)
    for name, value in {"image_width": 640, "image_height": 480, "date": "today"}.items():
        storage.write(name, value)
    storage.write("camera_matrix", np.reshape(K, (3, 3)))
    storage.write("distortion_coefficients", np.array([D]))
    storage.release()
    assert Camera.from_yaml(tmp_path / f"lens.{suffix}") == EXPECTED


@pytest.mark.parametrize("suffix", ["yaml", "xml", "json"])
def test_a_fisheye_that_opencv_writes(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"lens.{suffix}"), cv2.FILE_STORAGE_WRITE)
    for name, value in {"image_width": 640, "image_height": 480, "fisheye_model": 1}.items():
        storage.write(name, value)
    storage.write("camera_matrix", np.reshape(K, (3, 3)))
    storage.write("distortion_coefficients", np.array([[0.02, -0.01, 0.003, 0.0]]))
    storage.release()
    assert Camera.from_yaml(tmp_path / f"lens.{suffix}").model == "equidistant"


@pytest.mark.parametrize(
    "text",
    [
        INI,
        INI.replace("\n", "\r\n"),
        f"width: 640\nheight: 480\ndistortion_model: plumb_bob\nd: {D}\nk: {K}\n---\n",
        f"width: 640\nheight: 480\nD: {D}\nK: {K}\nroi: {{width: 0, do_rectify: False}}\n---\n",
    ],
)
def test_ini_files_and_echoed_messages(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_kalibr(tmp_path):
    assert read(tmp_path, KALIBR) == Camera(
        640, 480, 500, 502, 321, 239, "equidistant", (0.1, 0, 0, 0)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (INI + INI, "two cameras"),
        (INI.replace(" 0.03", ""), "fisheye's or a plain lens's"),
        (INI.replace("0 502 239\n", ""), "6 numbers"),
        (KALIBR + KALIBR.replace("cam0", "cam1"), "several cameras"),
        (KALIBR.replace("pinhole", "omni"), "only pinhole"),
        ("<opencv_storage><image_width>", "OpenCV's form"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, text, cause):
    with pytest.raises(HeadPoseError, match=cause):
        read(tmp_path, text)


def test_real_files():
    cameras = {path.name: Camera.from_yaml(path) for path in data("field/calibration").iterdir()}
    assert {name: round(camera.fx) for name, camera in cameras.items()} == {
        **dict.fromkeys(("camchain.yaml", "echo.yaml", "opencv4.yml", "opencv_written.xml"), 160),
        **{"calib5.ini": 369, "ost.txt": 417, "ost.yaml": 417},
    }
    assert cameras["ost.txt"].project(0.3, 0.2, 1.0) == pytest.approx(
        cameras["ost.yaml"].project(0.3, 0.2, 1.0)
    )
