import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Camera
from headpose_ros.geometry.rotations import IDENTITY
from headpose_ros.imaging.frame import as_frame
from headpose_ros.imaging.view import aim, crop
from training import portrait

LENSES = [
    Camera.from_fov(1280, 960, 100),
    Camera(1280, 960, 880, 874, 620, 488, "plumb_bob", (-0.3, 0.09, 0.001, -0.002, 0)),
    Camera(1280, 960, 420, 422, 644, 476, "equidistant", (-0.01, 0.02, -0.01, 0.002)),
]


def test_a_view_points_where_it_is_aimed_and_stays_level():
    for direction in np.random.default_rng(0).normal(size=(100, 3)):
        axes = Rotation.from_quat(aim(tuple(direction), 0.1, IDENTITY).rotation).as_matrix()
        assert axes[:, 2] == pytest.approx(direction / np.linalg.norm(direction))
        assert axes[1, 0] == pytest.approx(0) and axes[1, 1] >= 0


@pytest.mark.parametrize("camera", LENSES)
def test_a_point_lands_in_the_crop_where_geometry_says(camera):
    random = np.random.default_rng(1)
    columns, rows = np.meshgrid(np.arange(camera.width), np.arange(camera.height))
    for side in (0.05, 0.1, 0.2, 0.4, 0.7):
        view = aim((*random.uniform(-0.25, 0.25, 2), 1.0), side, IDENTITY, random.uniform(-1, 1))
        offset = random.uniform(-0.25, 0.25, 2)
        u, v = camera.project(*Rotation.from_quat(view.rotation).apply([*(offset * side), 1]))
        spread = 2 * (side * camera.fx / 40) ** 2
        image = (255 * np.exp(-((columns - u) ** 2 + (rows - v) ** 2) / spread)).astype(np.uint8)
        weights = crop(as_frame(image), camera, view, 64).astype(float)
        centre = [(weights.sum(axis) * np.arange(64)).sum() / weights.sum() for axis in (0, 1)]
        assert centre == pytest.approx((offset + 0.5) * 64 - 0.5, abs=0.15)


@pytest.mark.parametrize("side", [0.3, 0.5, 0.9, 1.5])
def test_large_faces_are_anti_aliased(side):
    noise = np.random.default_rng(0).integers(0, 2, (960, 1280), np.uint8) * 255
    step = side * LENSES[0].fx / 64
    pixels = crop(as_frame(noise), LENSES[0], aim((0, 0, 1), side, IDENTITY), 64)
    # One bilinear sample a pixel would leave a deviation of 85; a true average, 127 / step.
    assert pixels.std() < 127 / min(step, 4) * 1.4


@pytest.mark.parametrize("camera", LENSES)
@pytest.mark.parametrize("direction", [(5, 0, 1), (0, -9, 1), (1, 0, 0), (0, 0, -1)])
def test_views_outside_the_frame_repeat_its_edge(camera, direction):
    frame = as_frame(np.full((960, 1280), 77, np.uint8))
    for side in (1e-6, 0.2, 50.0):
        assert (crop(frame, camera, aim(direction, side, IDENTITY), 64) == 77).all()


@pytest.mark.parametrize("distortion", [(), (-0.2, 0.04, 0.0, 0.0, 0.0)])
@pytest.mark.parametrize("side", [0.1, 0.5])
def test_a_strip_is_the_middle_rows_of_its_square(distortion, side):
    camera = Camera(512, 512, fx=400.0, fy=400.0, cx=255.5, cy=255.5, distortion=distortion)
    frame, view = as_frame(portrait.load()), aim((0.1, -0.2, 1.0), side, IDENTITY, roll=0.4)
    square, strip = (crop(frame, camera, view, 64, height).astype(int) for height in (64, 32))
    assert np.abs(square[16:48] - strip).max() <= 1
