"""A strict stand-in for CUDA's runtime. Work on a stream happens only when it is waited for."""

import ctypes
import enum
import functools
import itertools
from types import SimpleNamespace

cudaError_t = enum.IntEnum(
    "cudaError_t", {"cudaSuccess": 0, "cudaErrorMemoryAllocation": 2, "cudaErrorLaunchFailure": 719}
)
cudaMemcpyKind = enum.IntEnum("cudaMemcpyKind", "cudaMemcpyHostToDevice cudaMemcpyDeviceToHost")
cudaStreamCaptureMode = enum.IntEnum("cudaStreamCaptureMode", "cudaStreamCaptureModeThreadLocal")
cudaStreamNonBlocking = 1

# What tests look at and set: live objects by handle, the calls made, and calls that are to fail
# after a number of successes.
state = SimpleNamespace(live={}, calls=[], failing={}, gpu=b"Double", size=16)
_handles = itertools.count(1)


def _api(function):
    @functools.wraps(function)
    def call(*arguments):
        name = function.__name__
        state.calls.append(name)
        if name in state.failing:
            state.failing[name] -= 1
            if state.failing[name] < 0:
                return cudaError_t.cudaErrorLaunchFailure, None
        result = function(*arguments)
        return (cudaError_t.cudaSuccess,) if result is None else (cudaError_t.cudaSuccess, result)

    return call


def _create(kind, handle=None, **fields):
    handle = handle or next(_handles)
    state.live[handle] = SimpleNamespace(kind=kind, **fields)
    return handle


def find(handle, kind):
    assert handle in state.live, f"{kind} {handle} was freed or never made"
    assert state.live[handle].kind == kind
    return state.live[handle]


def _destroy(handle, kind):
    find(handle, kind)
    del state.live[handle]


def _allocate(kind, size):
    assert not any(getattr(thing, "captured", None) is not None for thing in state.live.values())
    block = ctypes.create_string_buffer(b"\xff" * size, size)
    return _create(kind, ctypes.addressof(block), block=block)


def memory(address, size, kind):
    block = find(address, kind).block
    assert size <= len(block), "past the end of a buffer"
    return memoryview(block).cast("B")[:size]


def enqueue(stream, work):
    stream = find(stream, "stream")
    (stream.queue if stream.captured is None else stream.captured).append(work)


@_api
def cudaGetDeviceProperties(device):
    return SimpleNamespace(name=state.gpu, major=8, minor=7, multiProcessorCount=state.size)


@_api
def cudaStreamCreateWithFlags(flags):
    return _create("stream", queue=[], captured=None)


@_api
def cudaStreamDestroy(stream):
    _destroy(stream, "stream")


@_api
def cudaMallocHost(size):
    return _allocate("pinned", size)


@_api
def cudaMalloc(size):
    return _allocate("device", size)


@_api
def cudaFreeHost(address):
    _destroy(address, "pinned")


@_api
def cudaFree(address):
    _destroy(address, "device")


@_api
def cudaMemcpyAsync(target, source, size, kind, stream):
    kinds = ("device", "pinned")[:: 1 if kind is cudaMemcpyKind.cudaMemcpyHostToDevice else -1]

    def copy():
        memory(target, size, kinds[0])[:] = memory(source, size, kinds[1])

    enqueue(stream, copy)


@_api
def cudaStreamSynchronize(stream):
    stream = find(stream, "stream")
    assert stream.captured is None, "a wait during capture"
    while stream.queue:
        stream.queue.pop(0)()


@_api
def cudaStreamBeginCapture(stream, mode):
    assert find(stream, "stream").captured is None
    find(stream, "stream").captured = []


@_api
def cudaStreamEndCapture(stream):
    stream = find(stream, "stream")
    work, stream.captured = stream.captured, None
    assert work is not None
    return _create("graph", work=work)


@_api
def cudaGraphInstantiate(graph, flags):
    return _create("runnable", work=find(graph, "graph").work)


@_api
def cudaGraphLaunch(runnable, stream):
    for work in find(runnable, "runnable").work:
        enqueue(stream, work)


@_api
def cudaGraphDestroy(graph):
    _destroy(graph, "graph")


@_api
def cudaGraphExecDestroy(runnable):
    _destroy(runnable, "runnable")


@_api
def cudaGetLastError():
    return None
