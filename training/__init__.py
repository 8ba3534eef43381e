"""Makes the models and engines. It runs from a checkout, and is not installed."""

# First, because it switches ONNX Runtime's telemetry off.
import headpose_ros  # noqa: F401
