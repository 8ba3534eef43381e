# Sourced by demo.sh and test.sh. `prepare EXTRAS` makes .venv and installs the checkout in it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

has_rclpy_wheels() { [ "$(uname -sm)" = "Linux x86_64" ]; }

# python3, unless that is newer than .python-version, the newest that ONNX Runtime is built for.
usable_python() {
  local newest
  newest=$(cat "$root/.python-version")
  if [ "$(python3 -c 'import sys; print(sys.version_info.minor)')" -le "${newest#3.}" ]; then
    echo python3
  elif command -v "python$newest" >/dev/null; then
    echo "python$newest"
  else
    echo "ONNX Runtime has no build for $(python3 -V) yet. Install Python $newest." >&2
    return 1
  fi
}

prepare() {
  # A sourced ROS would mix its libraries with those of the rclpy wheels.
  unset PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH ROS_DISTRO RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE
  if [ ! -x "$venv/bin/pip" ]; then
    local python
    python=$(usable_python) || exit 1
    if ! "$python" -m venv "$venv"; then
      echo "Cannot make a venv. On Debian and Ubuntu: sudo apt install python3-venv" >&2
      exit 1
    fi
  fi
  touch "$venv/COLCON_IGNORE"
  export PATH=$venv/bin:$PATH
  local wanted record=$venv/installed-$1
  wanted=$(cat "$root/setup.py" "$root/requirements.txt")
  if [ ! -f "$record" ] || [ "$(cat "$record")" != "$wanted" ]; then
    echo "Installing into $venv ..." >&2
    python -m pip install --quiet --disable-pip-version-check --editable "$root${1:+[$1]}" || return
    echo "$wanted" >"$record"
  fi
}
