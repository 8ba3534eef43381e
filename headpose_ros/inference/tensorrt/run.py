"""Runs one engine: for each call, one graph launch and one wait."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.model import Model
from headpose_ros.inference.outputs import Outputs, joined
from headpose_ros.inference.tensorrt.gpu import Gpu

_log = logging.getLogger(__name__)
# An engine has one profile for each. A batch takes the smallest that holds it.
BATCH_SIZES = (1, 4, 16)


class _Buffer(NamedTuple):
    name: str
    host: np.ndarray
    device: int


class TensorRtNetwork:
    def __init__(self, runtime: Any, gpu: Gpu, model: Model, plan: bytes, precision: str) -> None:
        self.model, self.precision, self._gpu = model, precision, gpu
        inputs, tensors = model.reference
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
            self._input = self._buffer(model.input_name, inputs, owner)
            self._input.host[:] = 0
            self._outputs = [
                self._buffer(name, like, owner) for name, like in zip(model.tensor_names, tensors)
            ]
            for profile, size in enumerate(BATCH_SIZES):
                self._launchers[size] = self._prepare(engine, profile, size, owner)
            self._owner = owner.pop_all()

    def _buffer(self, name: str, like: np.ndarray, owner: ExitStack) -> _Buffer:
        host, device = self._gpu.buffers((BATCH_SIZES[-1], *like.shape[1:]), like.dtype, owner)
        return _Buffer(name, host, device)

    def _bind(self, context: Any, profile: int, size: int) -> bool:
        if context is None:
            return False
        try:
            context.set_optimization_profile_async(profile, int(self._gpu.stream))
        except RuntimeError:  # Unlike the calls below, it never returns False.
            return False
        if not context.set_input_shape(self._input.name, self._input.host[:size].shape):
            return False
        for output in self._outputs:
            if tuple(context.get_tensor_shape(output.name)) != output.host[:size].shape:
                return False
        buffers = self._input, *self._outputs
        return all(context.set_tensor_address(buffer.name, buffer.device) for buffer in buffers)

    def _prepare(
        self, engine: Any, profile: int, size: int, owner: ExitStack
    ) -> Callable[[], None]:
        """Each size has its own context: changing a context's shape would spoil its graph."""
        gpu = self._gpu
        context = engine.create_execution_context()
        self._contexts.append(context)
        if not self._bind(context, profile, size):
            raise HeadPoseError(
                f"TensorRT cannot set the engine up for {size} inputs. Check the GPU's free memory."
            )

        def enqueue() -> None:
            gpu.upload(self._input.host[:size], self._input.device)
            if not context.execute_async_v3(int(gpu.stream)):
                raise HeadPoseError("TensorRT cannot run the engine. Run `headpose doctor`.")
            for output in self._outputs:
                gpu.download(output.device, output.host[:size])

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

    def run(self, batch: np.ndarray) -> Outputs:
        if not self._launchers:
            raise HeadPoseError("The engine has been closed. Make a new tracker.")
        most = BATCH_SIZES[-1]
        if len(batch) > most:
            return joined([self.run(batch[at : at + most]) for at in range(0, len(batch), most)])
        count = len(batch)
        self._input.host[:count] = batch
        self._launchers[next(size for size in BATCH_SIZES if size >= count)]()
        self._gpu.wait()
        tensors = [output.host[:count].copy() for output in self._outputs]
        if not all(np.isfinite(tensor).all() for tensor in tensors):
            raise HeadPoseError(f"The {self.precision} engine overflowed. Use backend cpu.")
        return self.model.named(tensors)

    def close(self) -> None:
        self._owner.close()
