"""Runs one engine: for each call, one graph launch and one wait."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.model import Model
from headpose_ros.inference.tensorrt.gpu import Gpu

_log = logging.getLogger(__name__)
# An engine has one profile for each. A batch takes the smallest that holds it.
BATCH_SIZES = (1, 4, 16)


class TensorRtNetwork:
    def __init__(self, runtime: Any, gpu: Gpu, model: Model, plan: bytes, precision: str) -> None:
        self.model, self.precision, self._gpu = model, precision, gpu
        inputs, outputs = model.reference
        self.fixed_size = inputs.shape[2], inputs.shape[3]
        self._launchers: dict[int, Callable[[], None]] = {}
        # A graph holds addresses inside its context, which must outlive it.
        self._contexts: list[Any] = []
        engine = runtime.deserialize_cuda_engine(plan)
        if engine is None:
            raise HeadPoseError(
                "TensorRT cannot load the engine. Check that the GPU has free memory."
            )
        with ExitStack() as owner:
            owner.callback(self._contexts.clear)
            owner.callback(self._launchers.clear)
            most = BATCH_SIZES[-1]
            self._input, self._input_at = gpu.buffers((most, *inputs.shape[1:]), np.uint8, owner)
            self._output, self._output_at = gpu.buffers(
                (most, *outputs.shape[1:]), np.float32, owner
            )
            self._input[:] = 0
            for profile, size in enumerate(BATCH_SIZES):
                self._launchers[size] = self._prepare(engine, profile, size, owner)
            self._owner = owner.pop_all()

    def _prepare(
        self, engine: Any, profile: int, size: int, owner: ExitStack
    ) -> Callable[[], None]:
        """Each size has its own context: changing a context's shape would spoil its graph."""
        gpu, stream = self._gpu, int(self._gpu.stream)
        inputs, outputs = self._input[:size], self._output[:size]
        context = engine.create_execution_context()
        self._contexts.append(context)
        if not (
            context is not None
            and context.set_optimization_profile_async(profile, stream)
            and context.set_input_shape(self.model.input_name, inputs.shape)
            and tuple(context.get_tensor_shape(self.model.output_names[0])) == outputs.shape
            and context.set_tensor_address(self.model.input_name, self._input_at)
            and context.set_tensor_address(self.model.output_names[0], self._output_at)
        ):
            raise HeadPoseError(
                f"TensorRT cannot set the engine up for {size} inputs. Check the GPU's free memory."
            )

        def enqueue() -> None:
            gpu.upload(inputs, self._input_at)
            if not context.execute_async_v3(stream):
                raise HeadPoseError("TensorRT cannot run the engine. Run `headpose doctor`.")
            gpu.download(self._output_at, outputs)

        # The first run allocates and loads kernels, which a capture forbids.
        enqueue()
        gpu.wait()
        try:
            return gpu.record(enqueue, owner)
        except HeadPoseError as error:
            gpu.clear_error()
            _log.warning(
                "Running %s with no CUDA graph, which is slower: %s", self.model.path.name, error
            )
            return enqueue

    def run(self, batch: np.ndarray) -> list[np.ndarray]:
        if not self._launchers:
            raise HeadPoseError("The engine has been closed. Make a new tracker.")
        results = np.empty((len(batch), *self._output.shape[1:]), np.float32)
        for start in range(0, len(batch), BATCH_SIZES[-1]):
            part = batch[start : start + BATCH_SIZES[-1]]
            count = len(part)
            self._input[:count] = part
            self._launchers[next(size for size in BATCH_SIZES if size >= count)]()
            self._gpu.wait()
            results[start : start + count] = self._output[:count]
        if not np.isfinite(results).all():
            raise HeadPoseError(f"The {self.precision} engine overflowed. Use backend cpu.")
        return [results]

    def close(self) -> None:
        self._owner.close()
