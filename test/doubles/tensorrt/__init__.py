"""A strict stand-in for TensorRT that computes with ONNX Runtime.

Each public name here is checked against the real bindings. The version and any faults come from
the environment, which the builder's child process inherits.
"""

import enum
import json
import os
import time
import weakref
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
from cuda.bindings import runtime as _cuda

__version__ = os.environ["DOUBLE_TENSORRT_VERSION"]
_MAJOR = int(__version__.split(".")[0])


def _fault(name):
    return name in os.environ.get("DOUBLE_TENSORRT_FAULTS", "").split()


NetworkDefinitionCreationFlag = enum.IntEnum(
    "NetworkDefinitionCreationFlag",
    {8: {"EXPLICIT_BATCH": 0}, 10: {"EXPLICIT_BATCH": 0, "STRONGLY_TYPED": 1}}.get(
        _MAJOR, {"STRONGLY_TYPED": 0}
    ),
)
BuilderFlag = enum.Enum(
    "BuilderFlag", "TF32 FP16 OBEY_PRECISION_CONSTRAINTS" if _MAJOR < 11 else "TF32"
)
MemoryPoolType = enum.Enum("MemoryPoolType", "WORKSPACE")
LayerType = enum.Enum(
    "LayerType", "REDUCE ELEMENTWISE UNARY SOFTMAX CONVOLUTION MATRIX_MULTIPLY SHUFFLE"
)
float32 = "float32"
_LAYER_TYPES = {
    "ReduceMean": LayerType.REDUCE,
    "Sqrt": LayerType.UNARY,
    "Conv": LayerType.CONVOLUTION,
}


class Logger:
    ERROR = 1

    def __init__(self, severity):
        assert severity == self.ERROR


class ITensor:
    dtype = None


class ILayer:
    type = None
    if _MAJOR < 11:
        precision = None

        def set_output_type(self, index, dtype):
            assert (index, dtype) == (0, self.precision)

    def get_output(self, index):
        return [self._output][index]


class INetworkDefinition:
    num_layers = 0

    def get_layer(self, index):
        return self._layers[index]


class ParserError:
    def desc(self):
        return "an unknown operator"


class OnnxParser:
    num_errors = 1

    def __init__(self, network, logger):
        self._network = network

    def parse(self, graph):
        model = onnx.shape_inference.infer_shapes(onnx.load_from_string(graph), strict_mode=True)
        types = {
            v.name: v.type.tensor_type.elem_type
            for v in (*model.graph.value_info, *model.graph.output)
        }
        self._network._graph, self._network._layers = graph, []
        self._network._half = onnx.TensorProto.FLOAT16 in types.values()
        for node in model.graph.node:
            assert node.op_type != "LayerNormalization"
            assert node.op_type == "Cast" or model.graph.input[0].name not in node.input
            layer = ILayer()
            layer.type, layer._output = _LAYER_TYPES.get(node.op_type, LayerType.SHUFFLE), ITensor()
            layer._output.dtype = (
                float32 if types[node.output[0]] == onnx.TensorProto.FLOAT else "other"
            )
            self._network._layers.append(layer)
        self._network.num_layers = len(model.graph.node)
        return not _fault("parse")

    def get_error(self, index):
        return ParserError()


class IOptimizationProfile:
    def set_shape(self, name, least, usual, most):
        assert least == usual == most
        self._input = name, list(most)


class IBuilderConfig:
    def __init__(self):
        self._flags, self._profiles = {BuilderFlag.TF32}, []

    def clear_flag(self, flag):
        self._flags.discard(BuilderFlag(flag))

    def set_flag(self, flag):
        self._flags.add(BuilderFlag(flag))

    def set_memory_pool_limit(self, pool, size):
        assert pool is MemoryPoolType.WORKSPACE

    def add_optimization_profile(self, profile):
        self._profiles.append(profile._input)


class Builder:
    def __init__(self, logger):
        assert isinstance(logger, Logger)

    def create_network(self, flags):
        assert flags == 1 << max(NetworkDefinitionCreationFlag)
        return INetworkDefinition()

    def create_builder_config(self):
        return IBuilderConfig()

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def build_serialized_network(self, network, config):
        assert BuilderFlag.TF32 not in config._flags, "FP32 would keep only 10 bits"
        if _MAJOR == 8 and network._half:
            assert config._flags == set(BuilderFlag) - {BuilderFlag.TF32}
            sums = [layer for layer in network._layers if layer.type is LayerType.REDUCE]
            assert all(layer.precision == float32 for layer in sums)
        else:
            assert not config._flags, "a strongly typed network takes no precision flags"
        if _fault("crash"):
            os._exit(139)
        while _fault("hold") and not os.path.exists(os.environ["DOUBLE_TENSORRT_RELEASE"]):
            time.sleep(0.02)
        precision = "fp16" if network._half else "fp32"
        header = {"version": __version__, "profiles": config._profiles, "drift": _fault(precision)}
        return memoryview(json.dumps(header).encode() + b"\n" + network._graph)


class Runtime:
    def __init__(self, logger):
        assert isinstance(logger, Logger)

    def deserialize_cuda_engine(self, plan):
        if _fault("unforeseen"):
            raise MemoryError("std::bad_alloc")
        header, _, graph = plan.partition(b"\n")
        engine = ICudaEngine()
        engine._header = SimpleNamespace(**json.loads(header))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        engine._session, engine._used_profiles = onnxruntime.InferenceSession(graph, options), set()
        return engine if engine._header.version == __version__ else None


class ICudaEngine:
    def create_execution_context(self):
        context = IExecutionContext()
        context._engine, context._addresses, context._warm = self, {}, False
        return context


class IExecutionContext:
    def set_optimization_profile_async(self, index, stream):
        _cuda.find(stream, "stream")
        # The real bindings raise, and never return False. 8.6 lets no two contexts share a profile.
        if _fault("profile") or index in self._engine._used_profiles:
            raise RuntimeError("Error in set optimization profile async.")
        self._engine._used_profiles.add(index)
        self._profile = self._engine._header.profiles[index]
        return True

    def set_input_shape(self, name, shape):
        assert not self._warm, "a new shape would spoil a captured graph"
        self._shape = shape
        return [name, list(shape)] == self._profile

    def get_tensor_shape(self, name):
        inputs = {self._profile[0]: np.zeros(self._shape, np.uint8)}
        return self._engine._session.run([name], inputs)[0].shape

    def set_tensor_address(self, name, address):
        self._addresses[name] = address
        return True

    def execute_async_v3(self, stream):
        if _cuda.find(stream, "stream").captured is not None:
            assert self._warm, "the first run allocates, which a capture forbids"
            if _fault("capture"):
                return False
        self._warm, context = True, weakref.ref(self)
        _cuda.enqueue(stream, lambda: context()._compute())
        return True

    def _compute(self):
        session, name = self._engine._session, self._profile[0]
        pixels = _cuda.memory(self._addresses[name], int(np.prod(self._shape)), "device")
        tensors = session.run(None, {name: np.frombuffer(pixels, np.uint8).reshape(self._shape)})
        if self._engine._header.drift:
            tensors[0][:, 0] += 0.02 if tensors[0].ndim == 2 else 1.0
        for output, tensor in zip(session.get_outputs(), tensors):
            address = self._addresses[output.name]
            _cuda.memory(address, tensor.nbytes, "device")[:] = tensor.tobytes()
