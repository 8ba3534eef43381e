import base64

import numpy as np
import pytest

from headpose_ros import HeadTracker
from headpose_ros.detection.detector import Detector
from headpose_ros.imaging.frame import as_frame
from headpose_ros.inference.check import check
from headpose_ros.inference.model import INT8_KEY, bundled_model
from headpose_ros.inference.onnxruntime import CpuNetwork
from test.support.pictures import with_heads
from training.evaluation.detection import overlaps


def test_the_tracker_detects_in_8_bits_and_finds_the_same_boxes():
    quick = HeadTracker(backend="cpu").search.detector
    exact = Detector(CpuNetwork(bundled_model("detector")))
    assert (quick.network.cpu.precision, exact.network.precision) == ("int8", "fp32")
    for light in (1.0, 0.2):
        image = (with_heads((150, 200, 120), (480, 260, 60, 20)) * light).astype(np.uint8)
        shrunk = quick.shrunk(as_frame(image), 1 / 16)
        boxes, expected = (sorted(d.detect(shrunk, 0, 0.3)) for d in (quick, exact))
        assert len(boxes) == len(expected) == 2
        # Where two cells are nearly as sure, either one's box may be kept.
        for found, other in zip(boxes, expected):
            assert overlaps(np.array(found.box), np.array([other.box])) > 0.75
            assert found.logit == pytest.approx(other.logit, abs=0.5)


@pytest.mark.parametrize("fault", ["absent", "cut short", "wrong answers"])
def test_without_a_sound_8_bit_graph_the_main_one_runs(fault):
    network = CpuNetwork(bundled_model("detector"))
    graph = base64.b64decode(network.model.metadata.pop(INT8_KEY))
    if fault == "cut short":
        network.model.metadata[INT8_KEY] = base64.b64encode(graph[:5000])
    elif fault == "wrong answers":
        network.model.metadata[INT8_KEY] = base64.b64encode(graph.replace(b"\x03Sub", b"\x03Add"))
    network.prefer_int8()
    assert network.precision == "fp32" and check(network, (1,)).difference < 1e-3
