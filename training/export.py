"""From a checkpoint to an ONNX file that holds all that the runtime must know."""

from __future__ import annotations

import base64
import io
import json
import warnings
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from headpose_ros.attention.classes import CLASSES
from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.check import Deviation, check
from headpose_ros.inference.model import (
    FORMAT_VERSION,
    INFO_KEY,
    INT8_KEY,
    REFERENCE_KEY,
    encode_reference,
)
from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.support import portrait
from headpose_ros.support.files import atomic_path
from training.angles import turns_from_angles
from training.checkpoint import Checkpoint
from training.models.lwposr import TRACKING_OUTPUTS, Prediction
from training.quantize import quantized
from training.settings import Settings
from training.tasks import make_model
from training.tasks.pose import TYPICAL_LOG_DEVIATION

# The last opset that spells layer normalisation out. TensorRT 8.6 has refused the fused one.
OPSET = 16
# TensorRT runs the detector on tiles of its reference input's size.
DETECTOR_TILE = 320
MOST_EXPORT_DEGREES, MOST_EXPORT_DIFFERENCE = 0.01, 0.002


class Deployed(nn.Module):
    """Takes uint8, and gives one tensor in the layout that the runtime reads."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        outputs = self.network(pixels.float())
        if not isinstance(outputs, Prediction):
            return outputs
        parts = [outputs.rotation]
        if self.network.rotation_outputs == 3:
            turns = turns_from_angles(outputs.rotation)
            parts = [turns[:, :, 2], turns[:, :, 1]]
        if outputs.tracking is not None:
            offsets = [0.0] * (TRACKING_OUTPUTS - 3) + [TYPICAL_LOG_DEVIATION] * 3
            parts.append(outputs.tracking + torch.tensor(offsets))
        if outputs.class_logits is not None:
            parts.append(outputs.class_logits)
        return torch.cat(parts, dim=1)


def model_info(settings: Settings) -> dict:
    info: dict = {
        "format_version": FORMAT_VERSION,
        "kind": settings.task,
        "preset": settings.preset,
    }
    if settings.task == "detector":
        return info | {"channels": 1}
    shape = settings.pose if settings.task == "pose" else settings.classifier
    info |= {"channels": shape.channels, "input_size": shape.input_size}
    info["framing"] = asdict(settings.framing)
    if settings.task == "classifier":
        return info | {"classes": settings.classifier.classes}
    return info | {"tracking": settings.pose.tracking, "classes": CLASSES * settings.pose.regions}


def reference_inputs(info: dict) -> np.ndarray:
    """Views of a public-domain portrait, so that no model file carries a face from its data."""
    photo = portrait.load()
    if info["kind"] == "detector":
        views = [cv2.resize(photo, (DETECTOR_TILE,) * 2, interpolation=cv2.INTER_AREA)]
    else:
        size, views = info["input_size"], []
        for roll, gain in ((0, 1.0), (25, 1.0), (-15, 0.15), (8, 2.2)):
            matrix = cv2.getRotationMatrix2D(portrait.FACE_CENTRE, roll, size / portrait.FACE_SIZE)
            matrix[:, 2] += size / 2 - np.array(portrait.FACE_CENTRE)
            views.append(
                cv2.convertScaleAbs(cv2.warpAffine(photo, matrix, (size, size)), alpha=gain)
            )
    if info["channels"] == 1:
        views = [cv2.cvtColor(view, cv2.COLOR_BGR2GRAY)[..., None] for view in views]
    return np.ascontiguousarray(np.stack(views).transpose(0, 3, 1, 2))


def _traced(network: nn.Module, example: Tensor, free_size: bool, scratch: Path) -> onnx.ModelProto:
    axes = {0: "batch", 2: "height", 3: "width"} if free_size else {0: "batch"}
    output_axes = {axis: name if axis == 0 else f"{name}_cells" for axis, name in axes.items()}
    traced = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (example,),
            traced,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=["outputs"],
            dynamic_axes={"pixels": axes, "outputs": output_axes},
            opset_version=OPSET,
            dynamo=False,
        )
    # The basic level folds constants and uses standard operators only, so any runtime can read it.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(scratch)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(traced.getvalue(), options, ["CPUExecutionProvider"])
    model = onnx.load(scratch)
    del model.opset_import[:]
    model.opset_import.append(onnx.helper.make_opsetid("", OPSET))
    return model


def export(checkpoint: Checkpoint, path: Path) -> Deviation:
    """Writes `path` only if ONNX Runtime agrees with PyTorch."""
    network = make_model(checkpoint.settings, pretrained=False)
    network.load_state_dict(checkpoint.groups["model"])
    deployed, info = Deployed(network).eval(), model_info(checkpoint.settings)
    inputs = reference_inputs(info)
    with torch.no_grad():
        expected = deployed(torch.from_numpy(inputs)).numpy()
    with atomic_path(path) as partial:
        model = _traced(deployed, torch.from_numpy(inputs), info["kind"] == "detector", partial)
        metadata = {INFO_KEY: json.dumps(info), REFERENCE_KEY: encode_reference(inputs, expected)}
        if info["kind"] == "detector":
            metadata[INT8_KEY] = base64.b64encode(quantized(model)).decode()
        onnx.helper.set_model_props(model, metadata)
        onnx.checker.check_model(model)
        onnx.save(model, partial)
        deviation = check(CpuNetwork(partial), (1, 3))
        if not (
            deviation.degrees < MOST_EXPORT_DEGREES
            and deviation.difference < MOST_EXPORT_DIFFERENCE
        ):
            raise HeadPoseError(
                f"The exported model is {deviation}. Try another version of PyTorch."
            )
    return deviation
