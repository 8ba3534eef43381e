#!/usr/bin/env bash
# Sets up .venv if need be, and runs `headpose demo` with these arguments.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
# With no wheels for this machine or this Python, the demo runs the tracker without ROS.
if ! { has_rclpy_wheels && prepare ros; }; then
  prepare ""
fi
exec headpose demo "$@"
