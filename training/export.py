"""From a checkpoint to an ONNX file that holds all that the runtime must know."""

from __future__ import annotations

import base64
import io
import json
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from headpose_ros import HeadPoseError
from training import portrait
from training.angles import turns_from_angles
from training.checkpoint import Checkpoint
from training.models.detector import Cells
from training.models.eyes import EyePrediction
from training.models.lwposr import Prediction
from training.quantize import quantized
from training.runtime import (
    CLASSES,
    DETECTOR,
    DETECTOR_ONLY_SEARCH,
    EYES,
    FORMAT_VERSION,
    INFO_KEY,
    INT8_KEY,
    OWN_CLASSES,
    REFERENCE_KEY,
    TRACKING_SEARCH,
    CpuNetwork,
    Deviation,
    atomic_path,
    check,
    encode_reference,
    pose_outputs,
)
from training.settings import Settings
from training.tasks import make_model

# The last opset that spells layer normalisation out. TensorRT 8.6 has refused the fused one.
OPSET = 16
# TensorRT runs the detector on tiles of its reference input's size.
DETECTOR_TILE = 320
MOST_EXPORT_DEGREES, MOST_EXPORT_DIFFERENCE = 0.01, 0.002
_PORTRAIT_EYES = (225.0, 102.0)


class Deployed(nn.Module):
    """Takes uint8, and gives the named outputs, in the order of `names`."""

    def __init__(self, network: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.network, self._names = network, names

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        outputs = self._named(self.network(pixels.float()))
        return tuple(outputs[name] for name in self._names)

    def _named(self, raw: Prediction | EyePrediction | Cells | Tensor) -> dict[str, Any]:
        if isinstance(raw, Tensor):
            return {"class_logits": raw}
        if isinstance(raw, Cells | EyePrediction):
            return raw._asdict()
        outputs: dict[str, Any] = {"class_logits": raw.class_logits}
        if self.network.rotation_outputs == 3:
            _, outputs["down"], outputs["back"] = turns_from_angles(raw.rotation).unbind(2)
        else:
            outputs["back"], outputs["down"] = raw.rotation.split([3, 3], dim=1)
        if raw.tracking:
            outputs |= raw.tracking._asdict()
        return outputs


def model_info(settings: Settings) -> dict:
    info: dict = {
        "format_version": FORMAT_VERSION,
        "kind": settings.task,
        "preset": settings.preset,
    }
    if settings.task == "detector":
        return info | {"channels": 1, "outputs": DETECTOR}
    info["framing"] = asdict(settings.framing)
    if settings.task == "eyes":
        return info | {"channels": 1, "input_size": settings.eyes.input_size, "outputs": EYES}
    shape = settings.classifier if settings.task == "classifier" else settings.pose
    info |= {"channels": shape.channels, "input_size": shape.input_size}
    if settings.task == "classifier":
        return info | {"classes": settings.classifier.classes, "outputs": OWN_CLASSES}
    pose = settings.pose
    return info | {
        "classes": CLASSES if pose.regions else (),
        "outputs": pose_outputs(pose.tracking, pose.regions),
        # Typical values, until `fit` measures this model's own.
        "search": TRACKING_SEARCH if pose.tracking else DETECTOR_ONLY_SEARCH,
    }


def reference_inputs(info: dict) -> np.ndarray:
    """Views of a public-domain portrait, so that no model file carries a face from its data."""
    photo = portrait.load()
    if info["kind"] == "detector":
        views = [cv2.resize(photo, (DETECTOR_TILE,) * 2, interpolation=cv2.INTER_AREA)]
    else:
        width = height = info["input_size"]
        centre, side, views = portrait.FACE_CENTRE, portrait.FACE_SIZE, []
        if info["kind"] == "eyes":
            centre, side, height = _PORTRAIT_EYES, side * 2 / 3, width // 2
        for roll, gain in ((0, 1.0), (25, 1.0), (-15, 0.15), (8, 2.2)):
            matrix = cv2.getRotationMatrix2D(centre, roll, width / side)
            matrix[:, 2] += np.array([width, height]) / 2 - centre
            views.append(
                cv2.convertScaleAbs(cv2.warpAffine(photo, matrix, (width, height)), alpha=gain)
            )
    if info["channels"] == 1:
        views = [cv2.cvtColor(view, cv2.COLOR_BGR2GRAY)[..., None] for view in views]
    return np.ascontiguousarray(np.stack(views).transpose(0, 3, 1, 2))


def _traced(network: nn.Module, example: Tensor, info: dict, scratch: Path) -> onnx.ModelProto:
    axes = {0: "batch", 2: "height", 3: "width"} if info["kind"] == "detector" else {0: "batch"}
    output_axes = {axis: name if axis == 0 else f"{name}_cells" for axis, name in axes.items()}
    traced = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (example,),
            traced,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=list(info["outputs"]),
            dynamic_axes={"pixels": axes} | dict.fromkeys(info["outputs"], output_axes),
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
    info = model_info(checkpoint.settings)
    deployed = Deployed(network, list(info["outputs"])).eval()
    inputs = reference_inputs(info)
    with torch.no_grad():
        tensors = deployed(torch.from_numpy(inputs))
    expected = {name: tensor.numpy() for name, tensor in zip(info["outputs"], tensors)}
    with atomic_path(path) as partial:
        model = _traced(deployed, torch.from_numpy(inputs), info, partial)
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


def copy_with(source: Path, constants: dict[str, dict[str, float]], path: Path) -> None:
    """Writes the model `source` to `path`, with these groups of constants in its metadata."""
    model = onnx.load(source)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    metadata[INFO_KEY] = json.dumps(CpuNetwork(source).model.info | constants)
    onnx.helper.set_model_props(model, metadata)
    with atomic_path(path) as partial:
        partial.write_bytes(model.SerializeToString())
