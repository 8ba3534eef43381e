import cv2
import numpy as np
import pytest

from headpose_ros.imaging.compressed import JpegFrame
from headpose_ros.imaging.frame import as_frame


def ramps(width, height):
    """Interpolation and averaging leave a ramp alone, so each pixel tells where it came from."""
    columns, rows = np.meshgrid(np.arange(width), np.arange(height))
    return (20 + 0.3 * columns + 0.3 * rows).round().astype(np.uint8)


def assert_in_place(patch):
    rows, columns = np.indices(patch.pixels.shape)
    x, y = patch.x + columns * patch.step_x, patch.y + rows * patch.step_y
    errors = patch.pixels - (20 + 0.3 * x + 0.3 * y)
    assert abs(errors).max() < 2.5 and abs(errors.mean()) < 0.6


@pytest.mark.parametrize("kind", ["gray", "bgr", "jpeg"])
def test_patches_say_where_their_pixels_lie(kind):
    random = np.random.default_rng(0)
    for _ in range(150):
        width, height = random.integers(4, 380, 2).tolist()
        image = ramps(width, height)
        if kind == "jpeg":
            frame = JpegFrame(
                cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 100])[1].tobytes()
            )
        else:
            frame = as_frame(image if kind == "gray" else np.dstack([image] * 3))
        corner = random.uniform(-200, 500, 2)
        bounds = (*corner, *(corner + random.uniform(0, 300, 2)))
        assert_in_place(frame.patch(bounds, 1 << int(random.integers(7))))
        assert_in_place(frame.shrunk(random.uniform(1, 12)))


@pytest.mark.parametrize("step", [1, 2, 4, 8])
def test_a_patch_covers_its_bounds(step):
    patch = as_frame(ramps(380, 380)).patch((100.3, 57.9, 201.1, 160.0), step)
    rows, columns = patch.pixels.shape
    assert patch.x <= 100.3 and patch.x + (columns - 1) * step >= 201.1
    assert patch.y <= 57.9 and patch.y + (rows - 1) * step >= 160.0
