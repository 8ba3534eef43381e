#!/usr/bin/env bash
# Installs the package into the colcon workspace around this checkout, on a machine with ROS 2.
# The system's NumPy, OpenCV and TensorRT are used as they are, and nothing outside the workspace
# is changed. Usage: install_robot.sh [WORKSPACE]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-/usr/bin/python3}
fail() { echo "$*" >&2; exit 1; }

workspace=${1:-${root%/src/*}}
[ "$workspace" != "$root" ] || fail "Put this checkout in WORKSPACE/src, or name the workspace."
mkdir -p "$workspace"
cd "$workspace"
venv=$PWD/.venv-headpose

# ~/.local is where a stray pip install would hide the system's libraries.
export PYTHONNOUSERSITE=1
"$python" -c "import cv2, numpy" ||
  fail "The system's OpenCV does not import. Run: sudo apt install python3-opencv"
"$python" -m venv --system-site-packages "$venv" ||
  fail "Cannot make a venv. Run: sudo apt install python3-venv"
touch "$venv/COLCON_IGNORE"

# OpenCV stays the system's own, which has GStreamer.
grep -v '^opencv' "$root/requirements.txt" >"$venv/requirements.txt"
packages=(--requirement "$venv/requirements.txt" colcon-common-extensions)
cuda=${CUDA_MAJOR:-}
if [ -z "$cuda" ]; then
  cuda=$({ /sbin/ldconfig -p; ls /usr/local/cuda/lib64 2>/dev/null || true; } |
    sed -n 's/.*libcudart\.so\.\([0-9]*\).*/\1/p' | sort -n | tail -n 1)
fi
if [ "${cuda:-0}" -ge 12 ]; then
  # cuda.bindings first came with 12.6.1. onnx makes the FP16 graphs.
  packages+=("cuda-python==$cuda.*" "cuda-python>=12.6.1" onnx)
elif [ -n "$cuda" ]; then
  echo "TensorRT needs CUDA 12 here, and this is CUDA $cuda, so the node will run on the CPU." >&2
else
  echo "No CUDA was found, so the node will run on the CPU. Set CUDA_MAJOR if it is there." >&2
fi

# NumPy stays in the series that the system's modules were built for. Only its patch may differ:
# Humble has 1.21.5, and ONNX Runtime asks for 1.21.6.
# colcon's Python builds need setuptools below 80, and ROS's generators empy below 4.
series=$("$python" -c "import numpy; print(*numpy.__version__.split('.')[:2], sep='.')")
printf '%s\n' "numpy==$series.*" "setuptools<80" "empy<4" >"$venv/constraints.txt"
"$venv/bin/python" -m pip install --quiet --prefer-binary --constraint "$venv/constraints.txt" \
  "${packages[@]}"

# Built from the venv, the node's script starts with the venv's Python, with no need to activate it.
"$venv/bin/python" -m colcon build --base-paths "$root"
unset PYTHONNOUSERSITE
set +u
source install/setup.bash
install/headpose_ros/lib/headpose_ros/headpose doctor
echo "Installed. Run: source $PWD/install/setup.bash"
