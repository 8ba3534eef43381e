import cv2
import numpy as np
import pytest

from headpose_ros.inference.check import deviation
from headpose_ros.inference.model import bundled_model
from headpose_ros.inference.onnxruntime import CpuNetwork
from test.support.pictures import clip

onnx = pytest.importorskip("onnx")
from headpose_ros.inference.tensorrt.half import to_half


def half_types(graph):
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(graph), strict_mode=True)
    onnx.checker.check_model(model)
    values = model.graph.value_info
    return model, {
        v.name for v in values if v.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16
    }


def run_in_half(model, pixels):
    """ONNX Runtime would quietly compute in FP32; the reference evaluator really rounds."""
    pytest.importorskip("onnx", minversion="1.24", reason="older ones take minutes over a Resize")
    from onnx.reference import ReferenceEvaluator

    # Its sigmoid computes a branch that overflows, and then does not use it.
    with np.errstate(over="ignore", invalid="ignore"):
        return model.named(ReferenceEvaluator(to_half(model.graph)).run(None, {"pixels": pixels}))


def exposures(crops):
    return np.concatenate(
        [np.clip(crops * gain, 0, 255).astype(np.uint8) for gain in (1.0, 0.08, 3.0)]
    )


@pytest.mark.parametrize("source", ["portrait", "turning"])
def test_fp16_stays_within_a_fifth_of_a_degree(source, tracker):
    network = CpuNetwork(bundled_model("pose"))
    crops = network.model.reference.inputs[:2]
    if source == "turning":
        found = [(image, tracker.estimate(image)) for _, image in list(clip(source))[::40]]
        boxes = [(image, *map(int, heads[0].box)) for image, heads in found if heads]
        faces = [
            cv2.cvtColor(image[y0:y1, x0:x1], cv2.COLOR_BGR2GRAY) for image, x0, y0, x1, y1 in boxes
        ]
        crops = np.array(
            [[cv2.resize(face, (64, 64), interpolation=cv2.INTER_AREA)] for face in faces]
        )
    crops = exposures(crops)
    off = deviation(run_in_half(network.model, crops), network.run(crops))
    assert 0 < off.degrees < 0.2 and off.acceptable


def test_the_detector_in_fp16():
    network = CpuNetwork(bundled_model("detector"))
    images = exposures(network.model.reference.inputs[..., :160, 64:224])
    off = deviation(run_in_half(network.model, images), network.run(images))
    assert 0 < off.difference < 0.03


def test_convolutions_are_fp16_and_normalisation_is_not():
    model, halves = half_types(to_half(bundled_model("pose").read_bytes()))
    kinds = [node.op_type for node in model.graph.node if node.output[0] in halves]
    assert kinds.count("Conv") > 20
    assert not {"ReduceMean", "Pow", "Sqrt", "Div", "Sub", "Softmax"} & set(kinds)
