# Sourced by demo.sh and test.sh. `prepare EXTRAS` makes .venv and installs the checkout in it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

prepare() {
  # A sourced ROS would mix its libraries with those of the rclpy wheels.
  unset PYTHONPATH AMENT_PREFIX_PATH LD_LIBRARY_PATH ROS_DISTRO RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE
  if [ "$(uname -sm)" != "Linux x86_64" ]; then
    echo "The rclpy wheels are for x86-64 Linux. On a robot, use scripts/install_robot.sh." >&2
    exit 1
  fi
  if [ ! -x "$venv/bin/pip" ] && ! python3 -m venv "$venv"; then
    echo "Cannot make a venv. On Debian and Ubuntu: sudo apt install python3-venv" >&2
    exit 1
  fi
  touch "$venv/COLCON_IGNORE"
  export PATH=$venv/bin:$PATH
  if ! cmp -s "$root/setup.py" "$venv/installed-$1"; then
    echo "Installing into $venv ..." >&2
    python -m pip install --quiet --disable-pip-version-check --editable "$root[$1]"
    cp "$root/setup.py" "$venv/installed-$1"
  fi
}
