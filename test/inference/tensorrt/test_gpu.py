"""The real thing."""

from contextlib import closing

import pytest

from headpose_ros import HeadPoseError, HeadTracker
from headpose_ros.inference.check import check
from headpose_ros.inference.tensorrt.engines import Engines
from test.support.pictures import degrees_between
from training import portrait

pytestmark = pytest.mark.gpu


@pytest.fixture
def on_gpu():
    try:
        Engines().close()
    except HeadPoseError as error:
        pytest.skip(str(error))
    with closing(HeadTracker(backend="tensorrt")) as tracker:
        yield tracker


def test_engines_agree_with_the_cpu_and_come_back_from_the_cache(on_gpu, tracker, caplog):
    assert check(on_gpu.pose.network, (1, 3, 16, 40)).acceptable
    for size in ((640, 480), (480, 1280), (1920, 1080)):
        image = portrait.scene(*size)
        (head,), (expected,) = on_gpu.estimate(image), tracker.estimate(image)
        assert degrees_between(head.orientation, expected.orientation) < 1
    caplog.set_level("INFO", "headpose_ros")
    with closing(HeadTracker()) as second:
        second.backend.wait()
        assert second.backend.name == "tensorrt" and "Building" not in caplog.text
        assert len(second.update(portrait.scene(1280, 960, 16), 0.0)) == 16
