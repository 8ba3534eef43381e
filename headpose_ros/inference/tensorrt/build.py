"""Builds an engine from an ONNX graph, on TensorRT 8.6, 10 and 11.

Run as a module, it is the child process that `Engines` builds in: a build takes minutes and a
gigabyte, cannot be interrupted, and must not take the node down with it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.model import Model
from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.inference.tensorrt.libraries import load_tensorrt, require
from headpose_ros.inference.tensorrt.run import BATCH_SIZES

WORKSPACE_BYTES = 256 << 20


def build_engine(
    trt: Any, model: Model, precision: str, configure: Callable[[Any], None] | None = None
) -> bytes:
    """`configure` may change the builder's config, such as to build for another GPU."""
    graph = model.graph
    if precision == "fp16":
        require("onnx")
        from headpose_ros.inference.tensorrt.half import to_half

        graph = to_half(graph)
    logger = trt.Logger(trt.Logger.ERROR)
    builder = trt.Builder(logger)
    flags = trt.NetworkDefinitionCreationFlag
    typed = hasattr(flags, "STRONGLY_TYPED")
    network = builder.create_network(
        1 << int(flags.STRONGLY_TYPED if typed else flags.EXPLICIT_BATCH)
    )
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(graph):
        problems = "; ".join(parser.get_error(index).desc() for index in range(parser.num_errors))
        raise HeadPoseError(f"TensorRT cannot parse {model.path.name}: {problems}")

    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    # Left on, it gives "FP32" layers no more digits than FP16 has.
    if hasattr(trt.BuilderFlag, "TF32"):
        config.clear_flag(trt.BuilderFlag.TF32)
    if precision == "fp16" and not typed:
        _allow_half(trt, network, config)
    for size in BATCH_SIZES:
        shape = (size, *model.reference.inputs.shape[1:])
        profile = builder.create_optimization_profile()
        profile.set_shape(model.input_name, shape, shape, shape)
        config.add_optimization_profile(profile)
    if configure:
        configure(config)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise HeadPoseError(f"TensorRT could not build {model.path.name} in {precision}")
    return bytes(plan)


def _allow_half(trt: Any, network: Any, config: Any) -> None:
    """TensorRT 8.6 chooses each layer's precision itself, so those left in FP32 are pinned."""
    config.set_flag(trt.BuilderFlag.FP16)
    config.set_flag(trt.BuilderFlag.OBEY_PRECISION_CONSTRAINTS)
    kinds = trt.LayerType
    arithmetic = (
        *(kinds.REDUCE, kinds.ELEMENTWISE, kinds.UNARY, kinds.SOFTMAX),
        *(kinds.CONVOLUTION, kinds.MATRIX_MULTIPLY),
    )
    for index in range(network.num_layers):
        layer = network.get_layer(index)
        if layer.type in arithmetic and layer.get_output(0).dtype == trt.float32:
            layer.precision = trt.float32
            layer.set_output_type(0, trt.float32)


def main(graph_path: str, precision: str, plan_path: str) -> None:
    try:
        plan = build_engine(load_tensorrt(), CpuNetwork(graph_path).model, precision)
    except HeadPoseError as error:
        sys.exit(str(error))
    Path(plan_path).write_bytes(plan)


if __name__ == "__main__":
    main(*sys.argv[1:])
