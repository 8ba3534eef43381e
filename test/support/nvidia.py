"""NVIDIA's own packages, each in a folder of the venv, since they cannot be installed together."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(sys.prefix, "nvidia")
PACKAGES = {
    "rtx": ["tensorrt-rtx-cu13-libs==1.7.1.*", "tensorrt-rtx-cu13-bindings==1.7.1.*"],
    "8.6.1": ["tensorrt-bindings==8.6.1"],
    "10.3.0": ["tensorrt-cu12-bindings==10.3.0"],
    "11.4.0": ["tensorrt-cu12-bindings==11.4.0.*"],
    "cuda12": ["cuda-bindings==12.*", "cuda-pathfinder"],
    "cuda13": ["cuda-bindings==13.*", "cuda-pathfinder"],
}
# The last Python 3 that the older bindings were built for.
LAST_MINOR = {"8.6.1": 11, "10.3.0": 12}


def python_for(name):
    """A Python that can import that set, and its version: this one, an older one, or None."""
    ours = sys.version_info.minor
    if ours <= LAST_MINOR.get(name, ours):
        return sys.executable, f"3.{ours}"
    for minor in range(LAST_MINOR[name], 9, -1):
        program = shutil.which(f"python3.{minor}")
        # pyenv has names for Pythons that it will not run.
        if program and subprocess.run([program, "-V"], capture_output=True).returncode == 0:
            return program, f"3.{minor}"
    return None, None


def python_with(name, code, *arguments, **environment):
    """Runs `code` where that set of packages is importable, and returns what it prints."""
    import pytest

    program, _ = python_for(name)
    if not program or not (FOLDER / name).is_dir():
        pytest.skip(f"{PACKAGES[name][0]} is not installed, or has no wheel for a Python here")
    folders = [str(FOLDER / name)]
    if program == sys.executable:
        # The doubles would hide NVIDIA's `cuda`, which is a namespace package.
        folders += [folder for folder in sys.path if Path(folder).name != "doubles"]
    environment["PYTHONPATH"] = os.pathsep.join(folders)
    command = [program, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def main():
    if platform.machine() != "x86_64":
        return
    for name, packages in PACKAGES.items():
        program, version = python_for(name)
        if program and not (FOLDER / name).is_dir():
            options = ["--quiet", "--no-deps", "--target", str(FOLDER / name)]
            options += ["--only-binary=:all:", f"--python-version={version}"]
            subprocess.run(
                [sys.executable, "-m", "pip", "install", *options, *packages], check=True
            )


if __name__ == "__main__":
    main()
