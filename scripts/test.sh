#!/usr/bin/env bash
# Sets up .venv if need be, and runs pytest with these arguments.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
if ! has_rclpy_wheels; then
  echo "The tests need the rclpy wheels, which are for x86-64 Linux." >&2
  exit 1
fi
prepare ros,train,dev
cd "$root"
python -m test.support.build_messages
python -m test.support.nvidia
[ -z "${WITH_ARM:-}" ] || python -m test.support.arm

export OMP_NUM_THREADS=1
tests=(python -m pytest --numprocesses 2 "$@")
# Where it is allowed, DDS gets a network of its own that holds only loopback.
if unshare --net true 2>/dev/null; then
  exec unshare --net python -m test.support.loopback "${tests[@]}"
fi
exec "${tests[@]}"
