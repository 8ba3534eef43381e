# Sourced by demo.sh and test.sh. `prepare EXTRAS` makes .venv and installs the checkout in it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

has_rclpy_wheels() { [ "$(uname -sm)" = "Linux x86_64" ]; }

prepare() {
  # A sourced ROS would mix its libraries with those of the rclpy wheels.
  unset PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH ROS_DISTRO RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE
  if [ ! -x "$venv/bin/pip" ] && ! python3 -m venv "$venv"; then
    echo "Cannot make a venv. On Debian and Ubuntu: sudo apt install python3-venv" >&2
    exit 1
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
