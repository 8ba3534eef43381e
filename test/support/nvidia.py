"""NVIDIA's own packages, each in a folder of the venv, since they cannot be installed together."""

import os
import platform
import subprocess
import sys
from pathlib import Path

FOLDER = Path(sys.prefix, "nvidia")
PACKAGES = {
    "rtx": ["tensorrt-rtx-cu13-libs==1.7.1.*", "tensorrt-rtx-cu13-bindings==1.7.1.*"],
    "8.6.1": ["tensorrt-bindings==8.6.1"],
    "10.3.0": ["tensorrt-cu12-bindings==10.3.0"],
    "11.4.0": ["tensorrt-cu12-bindings==11.4.0.*"],
    "cuda12": ["cuda-bindings==12.8.*"],
    "cuda13": ["cuda-bindings==13.*", "cuda-pathfinder"],
}


def python_with(name, code, *arguments, **environment):
    """Runs `code` where that set of packages is importable, and returns what it prints."""
    import pytest

    if not (FOLDER / name).is_dir():
        pytest.skip(f"{PACKAGES[name][0]} is not installed, or has no wheel for this Python")
    # The doubles would hide NVIDIA's `cuda`, which is a namespace package.
    others = [folder for folder in sys.path if Path(folder).name != "doubles"]
    environment["PYTHONPATH"] = os.pathsep.join([str(FOLDER / name), *others])
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def main():
    for name, packages in PACKAGES.items():
        # TensorRT 8.6 has no wheel after Python 3.11.
        too_new = name == "8.6.1" and sys.version_info >= (3, 12)
        if platform.machine() == "x86_64" and not too_new and not (FOLDER / name).is_dir():
            options = ["--quiet", "--no-deps", "--target", str(FOLDER / name)]
            subprocess.run(
                [sys.executable, "-m", "pip", "install", *options, *packages], check=True
            )


if __name__ == "__main__":
    main()
