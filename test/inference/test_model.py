import json

import numpy as np
import pytest

from headpose_ros import HeadPoseError, HeadTracker
from headpose_ros.inference.check import check
from headpose_ros.inference.model import INFO_KEY, bundled_model
from headpose_ros.inference.onnxruntime import CpuNetwork
from test.support.paths import RELEASED
from test.support.pictures import with_heads

onnx = pytest.importorskip("onnx")
PICTURE = with_heads((200, 240, 150, 15))


def test_the_released_models_give_the_head_that_they_gave_then():
    pose, detector = RELEASED / "lwposr-fast.onnx", RELEASED / "detector.onnx"
    assert all(check(CpuNetwork(path), (1,)).acceptable for path in (pose, detector))
    (head,) = HeadTracker(backend="cpu", pose_model=pose, detector_model=detector).estimate(PICTURE)
    assert head.angles == pytest.approx((12.01, 6.41, 11.3), abs=0.3)
    assert head.position == pytest.approx((-0.1525, -0.0247, 0.6882), abs=0.003)
    assert head.attention == "front"


def changed_model(path, change):
    model = onnx.load(bundled_model("pose"))
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    info = json.loads(metadata[INFO_KEY])
    change(model.graph, info)
    onnx.helper.set_model_props(model, metadata | {INFO_KEY: json.dumps(info)})
    onnx.save(model, path)
    return path


def test_further_outputs_in_any_order_change_nothing(tracker, tmp_path):
    def add_two_and_reverse(graph, info):
        for name in ("smile", "age"):
            graph.node.append(onnx.helper.make_node("Neg", ["log_zoom"], [name]))
            graph.output.append(onnx.helper.make_tensor_value_info(name, 1, ["batch", 1]))
            info["outputs"][name] = {"meaning": "Something new"}
        graph.output.reverse()

    path = changed_model(tmp_path / "more.onnx", add_two_and_reverse)
    (head,) = HeadTracker(backend="cpu", pose_model=path).estimate(PICTURE)
    (expected,) = tracker.estimate(PICTURE)
    np.testing.assert_equal(head.as_dict(), expected.as_dict())


def test_a_model_from_a_later_release_is_refused(tmp_path):
    path = changed_model(tmp_path / "new.onnx", lambda _, info: info.update(format_version=99))
    with pytest.raises(HeadPoseError, match="newer release"):
        HeadTracker(backend="cpu", pose_model=path)
