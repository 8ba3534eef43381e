from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from headpose_ros import Camera, HeadPoseError
from headpose_ros.geometry.calibration import camera_info_topic, is_rectified
from test.support.paths import data
from test.support.pictures import intrinsics

LENSES = {
    "pinhole": Camera.from_fov(640, 480, 100),
    "barrel": Camera(640, 480, 440, 437, 310, 244, "plumb_bob", (-0.3, 0.09, 0.001, -0.002, 0)),
    "rational": Camera(
        640, 480, 400, 400, 320, 240, "rational_polynomial", (2, 1, 0, 0, 0.1, 2.4, 1.6, 0.3)
    ),
    "fisheye": Camera(640, 480, 210, 211, 322, 238, "equidistant", (-0.01, 0.02, -0.01, 0.002)),
}
FILES = [
    "argus-rational_polynomial",
    "image_common-plumb_bob",
    "rovio-equidistant",
    "usb_cam-plumb_bob",
]
CALIBRATION = """image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [500, 0, 320, 0, 510, 240, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.1, 1e-2, 0, 0, 0]}
projection_matrix: {rows: 3, cols: 4, data: [450, 0, 321, 0, 0, 460, 241, 0, 0, 0, 1, 0]}
"""


@pytest.mark.parametrize("name", [*LENSES, *FILES])
def test_projection_agrees_with_opencv_and_rays_undo_it(name):
    camera = LENSES.get(name) or Camera.from_yaml(data(f"cameras/{name}.yaml"))
    corners = [[0, 0], [1, 0], [0, 1], [1, 1]]
    pixels = np.r_[np.random.default_rng(0).random((100, 2)), corners] * (
        camera.width,
        camera.height,
    )
    rays = np.array([camera.ray(u, v) for u, v in pixels.tolist()])
    assert pytest.approx(pixels, abs=0.01) == np.array(camera.project(*rays.T)).T
    ahead = rays[:, 2] > 0.1
    project = cv2.fisheye.projectPoints if camera.model == "equidistant" else cv2.projectPoints
    lens = np.array(camera.distortion or [0.0] * 4, float)
    expected = project(rays[ahead, None], np.zeros(3), np.zeros(3), intrinsics(camera), lens)[0]
    assert expected[:, 0] == pytest.approx(pixels[ahead], abs=0.01)


def test_rays_outside_the_lens_do_not_fold_back_into_the_image():
    camera = Camera(640, 480, 500, 500, 320, 240, "plumb_bob", (-0.2, 0, 0.01, -0.01, 0))
    angles = np.radians(np.arange(50, 180))
    u, v = camera.project(np.sin(angles), 0 * angles, np.cos(angles))
    assert (u > 640).all() and np.isfinite(v).all()


def test_another_size_keeps_the_view_and_another_shape_keeps_square_pixels():
    camera = Camera.from_fov(1280, 960, 70)
    assert camera.resized(640, 480) == Camera.from_fov(640, 480, 70)
    assert camera.resized(1280, 720) == Camera.from_fov(1280, 720, 70)


def info(**changes):
    fields = {
        "width": 640,
        "height": 480,
        "distortion_model": "plumb_bob",
        "d": [-0.1, 0, 0, 0, 0],
        "k": [500, 0, 319.5, 0, 500, 239.5, 0, 0, 1],
        "p": [450, 0, 321, 0, 0, 450, 241, 0, 0, 0, 1, 0],
        "binning_x": 0,
        "binning_y": 0,
        "roi": SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    }
    return SimpleNamespace(**fields | changes)


def test_raw_images_take_k_and_rectified_ones_p():
    raw, rectified = Camera.from_info(info(), False), Camera.from_info(info(), True)
    assert (raw.fx, raw.distortion[0]) == (500, -0.1)
    assert (rectified.fx, rectified.cx, rectified.is_pinhole) == (450, 321, True)
    assert Camera.from_info(info(k=[0] * 9), False) == rectified


def test_binning_and_roi_apply():
    roi = SimpleNamespace(x_offset=160, y_offset=40, width=320, height=400)
    camera = Camera.from_info(info(binning_x=2, binning_y=2, roi=roi), False)
    assert (camera.width, camera.height, camera.fx, camera.cx, camera.cy) == (
        160,
        200,
        250,
        79.5,
        99.5,
    )


def test_a_width_of_zero_fits_any_frame():
    camera = Camera.from_info(info(width=0, height=0), False).resized(640, 480)
    assert camera == Camera.from_info(info(), False)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"k": [0] * 9, "p": [0] * 12}, "uncalibrated"),
        ({"k": [np.nan] * 9, "p": [np.nan] * 12}, "uncalibrated"),
        ({"d": [np.nan] * 5}, "not finite"),
        ({"distortion_model": "double_sphere"}, "not supported"),
    ],
)
def test_unusable_camera_info_says_why(changes, cause):
    with pytest.raises(HeadPoseError, match=cause):
        Camera.from_info(info(**changes), False)


def test_topic_names():
    assert camera_info_topic("/a/b/image_raw/compressed") == "/a/b/camera_info"
    assert camera_info_topic("image_raw") == "camera_info"
    assert is_rectified("/a/image_rect_color") and is_rectified("/zed/rgb/color/rect/image")
    assert not is_rectified("/direct/image_raw")


def test_a_calibration_file(tmp_path):
    path = tmp_path / "camera.yaml"
    path.write_bytes(b"\xef\xbb\xbf" + CALIBRATION.replace("\n", "\r\n").encode())
    expected = Camera(640, 480, 500, 510, 320, 240, "plumb_bob", (-0.1, 0.01, 0, 0, 0))
    assert Camera.from_yaml(path) == expected
    assert Camera.from_yaml(path, rectified=True) == Camera(640, 480, 450, 460, 321, 241)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("camera_matrix", "matrix", "camera_matrix is missing"),
        ("[500, 0,", "[500,", "has 8 numbers"),
        ("500", "five", "not a number"),
        ("image_height: 480", "image_width: 320", "line 2: 'image_width' is given twice"),
        ("image_height: 480", "\timage_height: 480", "line 2"),
    ],
)
def test_a_bad_calibration_file_names_the_cause(tmp_path, old, new, cause):
    (tmp_path / "camera.yaml").write_text(CALIBRATION.replace(old, new))
    with pytest.raises(HeadPoseError, match=cause):
        Camera.from_yaml(tmp_path / "camera.yaml")
