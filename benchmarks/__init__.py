"""Speed and endurance measurements. They run from a checkout."""

# First, because it switches ONNX Runtime's telemetry off.
import headpose_ros  # noqa: F401
