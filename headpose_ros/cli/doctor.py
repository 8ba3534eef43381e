"""`headpose doctor`."""

from __future__ import annotations

import importlib
import importlib.metadata
import importlib.util
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import click

from headpose_ros.errors import HeadPoseError
from headpose_ros.support.reporting import show_log

OK, ABSENT, BROKEN = "ok", "--", "FAIL"
_INSTALLER = "scripts/install_robot.sh"
# Of ONNX Runtime 1. requirements.txt keeps them off Arm.
ABORTING_MINOR_VERSIONS = range(19, 27)
_ROS_PACKAGES = {
    "tf2_msgs": ("/tf", "tf2-msgs"),
    "tf2_ros": ("fixed_frame and targets in tf frames", "tf2-ros-py"),
    "vision_msgs": ("head_pose/faces", "vision-msgs"),
    "hri_msgs": ("ros4hri", "hri-msgs"),
}


class Finding(NamedTuple):
    """What is absent only switches a feature off. What is broken fails the command."""

    state: str
    subject: str
    text: str


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip("\0\n")
    except OSError:
        return ""


def _machine() -> Iterator[Finding]:
    board = _read("/proc/device-tree/model") or platform.machine()
    yield Finding(OK, "machine", f"{board}, Python {platform.python_version()}")
    release = re.search(r"R(\d+).*?REVISION: ([\d.]+)", _read("/etc/nv_tegra_release"))
    if release is None:
        yield Finding(ABSENT, "JetPack", "this is not a Jetson")
    else:
        jetpack = "7" if int(release[1]) > 36 else "6" if int(release[1]) == 36 else "5 or older"
        yield Finding(OK, "JetPack", f"{jetpack} (Jetson Linux {release[1]}.{release[2]})")


def _import_problem(module: str) -> str:
    """Tried in another process, since a module built for another NumPy can crash its importer."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    child = subprocess.run(
        [sys.executable, "-c", f"import {module}"], capture_output=True, text=True, env=environment
    )
    if "compiled using NumPy 1" in child.stderr or "_ARRAY_API" in child.stderr:
        return "it was built for NumPy 1"
    return (child.stderr.splitlines() or ["it crashes"])[-1] if child.returncode else ""


def _abort_cause() -> str:
    """Some builds for Arm abort where cores are offline, as in an AGX Orin's default power mode."""
    try:
        version = importlib.metadata.version("onnxruntime")
    except importlib.metadata.PackageNotFoundError:
        return ""
    major, minor = map(int, version.split(".")[:2])
    offline = _read("/sys/devices/system/cpu/offline")
    if platform.machine() != "aarch64" or major != 1 or minor not in ABORTING_MINOR_VERSIONS:
        return ""
    cores = f"cores {offline} are offline" if offline else "cores are offline"
    return (
        f"{version} aborts at import on Arm while {cores}, as in a Jetson's lower power modes. "
        f"Run {_INSTALLER}, which takes a version that does not."
    )


def _libraries() -> Iterator[Finding]:
    import numpy

    numpy_cure = f"Run `pip uninstall numpy` until the system's is back, then {_INSTALLER}."
    problems = {
        module: problem
        for module in ("cv2", "onnxruntime", "cv_bridge")
        if (module != "cv_bridge" or importlib.util.find_spec(module))
        and (problem := _import_problem(module))
    }
    clashes = [module for module, problem in problems.items() if "NumPy 1" in problem]
    if clashes:
        yield Finding(
            BROKEN, "NumPy", f"{numpy.__version__} breaks {' and '.join(clashes)}. {numpy_cure}"
        )
    else:
        yield Finding(OK, "NumPy", numpy.__version__)
    for module, subject in (("cv2", "OpenCV"), ("onnxruntime", "ONNX Runtime")):
        if module == "onnxruntime" and module in problems and (cause := _abort_cause()):
            yield Finding(BROKEN, subject, cause)
        elif module in problems:
            yield Finding(
                BROKEN,
                subject,
                f"does not import: {problems[module]}. Run {_INSTALLER}, or `pip install .`.",
            )
        elif module == "cv2":
            yield _opencv()
        else:
            yield Finding(OK, subject, importlib.import_module(module).__version__)


def _opencv() -> Finding:
    import cv2

    from headpose_ros.sources.capture import has_gstreamer

    if has_gstreamer():
        return Finding(OK, "OpenCV", f"{cv2.__version__}, with GStreamer")
    copies = {path.resolve() for folder in sys.path for path in Path(folder).glob("cv2*")}
    if len(copies) > 1:
        return Finding(
            BROKEN,
            "OpenCV",
            f"pip's {cv2.__version__}, which has no GStreamer, hides the system's. "
            "Run `pip uninstall opencv-python opencv-python-headless`.",
        )
    return Finding(
        OK, "OpenCV", f"{cv2.__version__}; for GStreamer pipelines, use the system's python3-opencv"
    )


def _ros() -> Iterator[Finding]:
    if importlib.util.find_spec("rclpy") is None:
        yield Finding(
            ABSENT, "ROS 2", "the node is off. Source ROS's setup.bash, or install the [ros] extra."
        )
        return
    problem, distribution = _import_problem("rclpy.node"), os.environ.get("ROS_DISTRO", "")
    if problem:
        yield Finding(
            BROKEN,
            "ROS 2",
            f"rclpy does not import: {problem}. Use the Python that ROS was built for.",
        )
        return
    yield Finding(OK, "ROS 2", distribution or "rclpy with no ROS install")
    for module, (feature, package) in _ROS_PACKAGES.items():
        if importlib.util.find_spec(module):
            yield Finding(OK, module, f"for {feature}")
        else:
            cure = f"apt install ros-{distribution or '$ROS_DISTRO'}-{package}"
            yield Finding(ABSENT, module, f"needed for {feature}. On a robot: {cure}")


def _backends(paths: tuple[Path, ...]) -> Iterator[Finding]:
    from headpose_ros.inference.check import check
    from headpose_ros.inference.model import BUNDLED, bundled_model
    from headpose_ros.inference.onnxruntime import CpuNetwork
    from headpose_ros.inference.tensorrt.engines import Engines
    from headpose_ros.inference.tensorrt.gpu import Gpu
    from headpose_ros.inference.tensorrt.libraries import load_tensorrt

    def checked(subject: str, path: Path, load: Callable) -> Finding:
        try:
            network = load(path)
            deviation = check(network)
        except HeadPoseError as error:
            return Finding(BROKEN, subject, str(error))
        text = f"{path.name} in {network.precision}, {deviation}"
        return (
            Finding(OK, subject, text)
            if deviation.acceptable
            else Finding(BROKEN, subject, f"{text}. Install it again.")
        )

    def gpu_name() -> str:
        with closing(Gpu()) as gpu:
            return gpu.name

    paths = paths or tuple(map(bundled_model, BUNDLED))
    yield from (checked("cpu", path, CpuNetwork) for path in paths)
    ready = True
    for subject, probe in (("GPU", gpu_name), ("TensorRT", lambda: load_tensorrt().__version__)):
        try:
            yield Finding(OK, subject, probe())
        except HeadPoseError as error:
            ready = False
            yield Finding(ABSENT, subject, str(error))
    if ready:
        show_log()
        with closing(Engines()) as engines:
            yield from (
                checked("tensorrt", path, lambda p: engines.network(CpuNetwork(p).model))
                for path in paths
            )


def _findings(models: tuple[Path, ...]) -> Iterator[Finding]:
    yield from _machine()
    libraries = list(_libraries())
    yield from libraries
    yield from _ros()
    if not any(finding[:2] == (BROKEN, "ONNX Runtime") for finding in libraries):
        yield from _backends(models)


@click.command()
@click.argument("models", nargs=-1, type=Path)
def command(models: tuple[Path, ...]) -> None:
    """Checks this machine, and MODELS (the bundled ones by default) on each back end."""
    broken = False
    for state, subject, text in _findings(models):
        click.echo(f"{state:5}{subject:14}{text}")
        broken |= state == BROKEN
    sys.exit(int(broken))
