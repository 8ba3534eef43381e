"""Rewrites an FP32 graph to mixed precision. From TensorRT 11 on, only the graph can say it."""

from __future__ import annotations

import onnx
from onnx import TensorProto, helper, numpy_helper

# Where the time goes.
_HEAVY = {"Conv", "Gemm", "MatMul"}
# These take the precision of what comes in. The rest stay FP32, and with them all normalisation,
# whose sums of squares overflow in FP16.
_FOLLOWING = {
    *("Add", "Mul", "Relu", "Tanh", "Sigmoid", "HardSwish", "HardSigmoid"),
    *("AveragePool", "MaxPool", "Concat", "Split", "Slice", "Reshape", "Transpose", "Flatten"),
}


def _last_layers(graph: onnx.GraphProto) -> set[str]:
    """Outputs of the heavy nodes with no other after them. They give the answer its precision."""
    feeds_heavy: set[str] = set()
    last: set[str] = set()
    for node in reversed(graph.node):
        feeds = any(name in feeds_heavy for name in node.output)
        if feeds or node.op_type in _HEAVY:
            feeds_heavy.update(node.input)
        if node.op_type in _HEAVY and not feeds:
            last.update(node.output)
    return last


def to_half(serialized: bytes) -> bytes:
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(serialized))
    graph = model.graph
    weights = {w.name: w for w in graph.initializer if w.data_type == TensorProto.FLOAT}
    typed = (*graph.input, *graph.value_info, *graph.output)
    floats = {v.name for v in typed if v.type.tensor_type.elem_type == TensorProto.FLOAT} | set(
        weights
    )
    stay_single = _last_layers(graph) | {output.name for output in graph.output}
    halves: set[str] = set()
    converted: set[str] = set()
    nodes = []

    def as_precision(name: str, half: bool) -> str:
        if name not in floats or (name in halves) == half:
            return name
        other = f"{name}/{'fp16' if half else 'fp32'}"
        if other not in converted:
            converted.add(other)
            if name in weights:
                values = numpy_helper.to_array(weights[name]).astype("float16")
                graph.initializer.append(numpy_helper.from_array(values, other))
            else:
                to = TensorProto.FLOAT16 if half else TensorProto.FLOAT
                nodes.append(helper.make_node("Cast", [name], [other], name=other, to=to))
        return other

    for node in graph.node:
        follows = node.op_type in _FOLLOWING and all(
            name in halves or name in weights or name not in floats for name in node.input
        )
        half = node.op_type in _HEAVY or (follows and not halves.isdisjoint(node.input))
        half = half and stay_single.isdisjoint(node.output)
        node.input[:] = [as_precision(name, half) for name in node.input]
        if half:
            halves.update(node.output)
        nodes.append(node)

    used = {name for node in nodes for name in node.input}
    kept = [weight for weight in graph.initializer if weight.name in used]
    rewritten = helper.make_graph(nodes, graph.name, graph.input, graph.output, kept)
    return helper.make_model(
        rewritten, opset_imports=model.opset_import, ir_version=model.ir_version
    ).SerializeToString()
