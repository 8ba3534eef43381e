#!/usr/bin/env bash
# Sets up .venv if need be, and runs `headpose demo` with these arguments.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
prepare ros
exec headpose demo "$@"
