"""The few CUDA runtime calls that are needed, with errors as exceptions."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.tensorrt.libraries import require


class Gpu:
    """Device 0 and one stream. The runtime's context serves every thread of the process."""

    def __init__(self) -> None:
        self.cuda = cuda = require("cuda.bindings.runtime")
        properties = self.call(cuda.cudaGetDeviceProperties, 0)
        name = properties.name.split(b"\0")[0].decode()
        # Every Orin module has one name. They differ in multiprocessors, as do their power modes.
        size = properties.multiProcessorCount
        self.name = f"{name} sm{properties.major}{properties.minor} x{size}"
        self.stream = self.call(cuda.cudaStreamCreateWithFlags, cuda.cudaStreamNonBlocking)

    def call(self, function: Callable, *arguments: Any) -> Any:
        try:
            status, *results = function(*arguments)
        except RuntimeError as error:  # The bindings raise this when there is no driver.
            raise HeadPoseError(
                f"CUDA does not start ({error}). Check that NVIDIA's driver is installed."
            ) from None
        if status != self.cuda.cudaError_t.cudaSuccess:
            raise HeadPoseError(
                f"CUDA's {function.__name__} failed with {status.name}. Check that the GPU is "
                "visible and has free memory, and that cuda-python matches CUDA's major version."
            )
        return results[0] if results else None

    def buffers(
        self, shape: tuple[int, ...], dtype: Any, owner: ExitStack
    ) -> tuple[np.ndarray, int]:
        """A pinned host array and the address of as much device memory, freed with `owner`."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        host = self.call(self.cuda.cudaMallocHost, size)
        owner.callback(self.cuda.cudaFreeHost, host)
        device = self.call(self.cuda.cudaMalloc, size)
        owner.callback(self.cuda.cudaFree, device)
        memory = (ctypes.c_byte * size).from_address(int(host))
        return np.frombuffer(memory, dtype).reshape(shape), int(device)

    def upload(self, host: np.ndarray, device: int) -> None:
        kind = self.cuda.cudaMemcpyKind.cudaMemcpyHostToDevice
        self.call(
            self.cuda.cudaMemcpyAsync, device, host.ctypes.data, host.nbytes, kind, self.stream
        )

    def download(self, device: int, host: np.ndarray) -> None:
        kind = self.cuda.cudaMemcpyKind.cudaMemcpyDeviceToHost
        self.call(
            self.cuda.cudaMemcpyAsync, host.ctypes.data, device, host.nbytes, kind, self.stream
        )

    def wait(self) -> None:
        self.call(self.cuda.cudaStreamSynchronize, self.stream)

    def record(self, enqueue: Callable[[], None], owner: ExitStack) -> Callable[[], None]:
        """Captures what `enqueue` puts on the stream as a graph, and returns its launcher."""
        cuda = self.cuda
        # Thread-local, so that other CUDA users in the process cannot spoil the capture.
        mode = cuda.cudaStreamCaptureMode.cudaStreamCaptureModeThreadLocal
        self.call(cuda.cudaStreamBeginCapture, self.stream, mode)
        try:
            enqueue()
        finally:
            graph = self.call(cuda.cudaStreamEndCapture, self.stream)
            owner.callback(cuda.cudaGraphDestroy, graph)
        runnable = self.call(cuda.cudaGraphInstantiate, graph, 0)
        owner.callback(cuda.cudaGraphExecDestroy, runnable)
        return lambda: self.call(cuda.cudaGraphLaunch, runnable, self.stream)

    def clear_error(self) -> None:
        self.cuda.cudaGetLastError()

    def close(self) -> None:
        self.cuda.cudaStreamDestroy(self.stream)
