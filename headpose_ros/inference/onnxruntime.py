"""Networks on the CPU."""

from __future__ import annotations

import base64
from pathlib import Path

import numpy as np
import onnxruntime

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.model import INT8_KEY, Model
from headpose_ros.inference.outputs import Outputs, joined

# Larger batches fall out of the processor's cache and gain nothing.
LARGEST_BATCH = 8
# The mean over all outputs. Rounding gives about a third of this.
MOST_INT8_DIFFERENCE = 0.1


def _session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Spinning workers would burn a core between frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class CpuNetwork:
    def __init__(self, path: str | Path, threads: int = 1) -> None:
        path = Path(path).expanduser()
        try:
            graph = path.read_bytes()
        except OSError as error:
            raise HeadPoseError(
                f"Cannot read the model {path}: {error.strerror}. Give the path of an ONNX file."
            ) from None
        self._threads, self.precision = threads, "fp32"
        try:
            self._session = _session(graph, threads)
            first = self._session.get_inputs()[0]
        except Exception:  # ONNX Runtime's errors share no base class.
            raise HeadPoseError(
                f"{path} is not a whole ONNX model. Copy it again, or make one with "
                "`python -m training export`."
            ) from None
        self.model = Model(
            path=path,
            graph=graph,
            metadata=dict(self._session.get_modelmeta().custom_metadata_map),
            input_name=first.name,
            tensor_names=[output.name for output in self._session.get_outputs()],
        )
        size = tuple(first.shape[2:])
        self.fixed_size = size if all(isinstance(side, int) for side in size) else None

    def prefer_int8(self) -> None:
        """Changes to the model's 8-bit graph, if it has one that this processor gets right."""
        if INT8_KEY not in self.model.metadata:
            return
        inputs, expected = self.model.reference
        try:
            session = _session(base64.b64decode(self.model.metadata[INT8_KEY]), self._threads)
            tensors = session.run(self.model.tensor_names, {self.model.input_name: inputs})
        except Exception:  # The main graph serves as well, only slower.
            return
        differences = [np.abs(got - wanted).ravel() for got, wanted in zip(tensors, expected)]
        if np.concatenate(differences).mean() < MOST_INT8_DIFFERENCE:
            self._session, self.precision = session, "int8"

    def run(self, batch: np.ndarray) -> Outputs:
        model = self.model
        if len(batch) <= LARGEST_BATCH:
            return model.named(self._session.run(model.tensor_names, {model.input_name: batch}))
        starts = range(0, len(batch), LARGEST_BATCH)
        return joined([self.run(batch[start : start + LARGEST_BATCH]) for start in starts])
