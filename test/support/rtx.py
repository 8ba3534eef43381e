"""Builds engines with TensorRT-RTX, which needs no GPU for that, and cannot run them."""

from test.support.nvidia import python_with

_BUILD = """
import sys, tensorrt_rtx_libs, tensorrt_rtx_bindings as trt
from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.inference.tensorrt.build import build_engine

def for_another_gpu(config):
    config.num_compute_capabilities = 1
    config.set_compute_capability(trt.ComputeCapability.SM86, 0)

print(len(build_engine(trt, CpuNetwork(sys.argv[1]).model, sys.argv[2], for_another_gpu)))
"""


def engine_size(model, precision):
    return int(python_with("rtx", _BUILD, model, precision).split()[-1])
