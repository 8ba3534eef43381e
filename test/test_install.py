import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from packaging.requirements import Requirement

from headpose_ros.cli.doctor import ABORTING_MINOR_VERSIONS
from test.support.paths import ROOT

USE = """
import sys; sys.path.insert(0, "site")
import headpose_ros
print(headpose_ros.HeadTracker(backend="cpu").pose.network.model.path)
print({"torch", "rclpy", "scipy"} & sys.modules.keys() or "light")
print(__import__("os").environ["ORT_DISABLE_TELEMETRY"])
"""


def test_a_wheel_carries_its_models_and_needs_neither_torch_nor_ros(tmp_path, monkeypatch):
    pytest.importorskip("setuptools", minversion="70.1")
    ignored = shutil.ignore_patterns(".*", "build", "install", "log", "runs", "*.egg-info")
    shutil.copytree(ROOT, tmp_path / "checkout", ignore=ignored)
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run(
        [sys.executable, "-c", build], cwd=tmp_path / "checkout", check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert not [name for name in wheel.namelist() if name.startswith(("training", "test"))]
        files = [path for path in (ROOT / "headpose_ros").rglob("*.*") if path.is_file()]
        needed = {str(f.relative_to(ROOT)) for f in files if f.suffix not in (".pyc", ".yaml")}
        assert needed <= set(wheel.namelist())
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    printed = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, text=True)
    assert printed.split() == [
        str(tmp_path / "site/headpose_ros/trained_models/lwposr-fast.onnx"),
        "light",
        "1",
    ]


REQUIREMENTS = [
    Requirement(line)
    for line in (ROOT / "requirements.txt").read_text().splitlines()
    if not line.startswith("#")
]
# Each library's module, and its rosdep key. Those with none come from the installer alone.
LIBRARIES = {
    "av": ("av", None),
    "click": ("click", "python3-click"),
    "flask": ("flask", None),
    "jinja2": ("jinja2", "python3-jinja2"),
    "mcap": ("mcap", None),
    "numpy": ("numpy", "python3-numpy"),
    "onnxruntime": ("onnxruntime", None),
    "opencv-python-headless": ("cv2", "python3-opencv"),
    "pi-heif": ("pi_heif", None),
    "pillow": ("PIL", "python3-pil"),
    "psutil": ("psutil", "python3-psutil"),
    "pyyaml": ("yaml", "python3-yaml"),
    "rosbags": ("rosbags", None),
    "ruamel.yaml": ("ruamel", None),
    "tqdm": ("tqdm", "python3-tqdm"),
    "zstandard": ("zstandard", None),
}


def imported_by_the_package():
    for path in (ROOT / "headpose_ros").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]
            elif isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)


def test_the_dependency_lists_agree():
    assert {requirement.name for requirement in REQUIREMENTS} == LIBRARIES.keys()
    keys = set(re.findall(r"<exec_depend>(.*)<", (ROOT / "package.xml").read_text()))
    system = {key for key in keys if key.startswith("python3-")}
    assert system == {key for _, key in LIBRARIES.values() if key} | {"python3-venv"}
    # lz4 comes with rosbags, werkzeug with Flask, and onnx with the installer's CUDA libraries.
    known = {module for module, _ in LIBRARIES.values()} | keys
    known |= {"tf2_ros", "lz4", "werkzeug", "onnx"}
    of_extras = {"dask", "distributed"}
    imported = set(imported_by_the_package()) - sys.stdlib_module_names
    assert imported - known - of_extras == {"headpose_ros"}


def test_arm_gets_no_onnx_runtime_that_aborts():
    on_arm = {"platform_machine": "aarch64"}
    (runtime,) = (r for r in REQUIREMENTS if r.name == "onnxruntime" and r.marker.evaluate(on_arm))
    refused = [minor for minor in range(16, 40) if f"1.{minor}.1" not in runtime.specifier]
    assert refused == list(ABORTING_MINOR_VERSIONS)


@pytest.mark.parametrize(("cuda", "has_bindings"), [("11", False), ("12", True)])
def test_what_the_installer_asks_of_pip(tmp_path, cuda, has_bindings):
    """The Python here only makes the venv, and stops at pip with its arguments."""
    python = tmp_path / "python"
    python.write_text(
        '#!/bin/sh\ncase "$2" in\nvenv) mkdir -p "$4/bin"; cp "$0" "$4/bin";;\n'
        'pip) echo "$@"; exit 7;;\n*) echo 1.21;;\nesac\n'
    )
    python.chmod(0o755)
    environment = os.environ | {"PYTHON": str(python), "CUDA_MAJOR": cuda}
    command = [ROOT / "scripts/install_robot.sh", tmp_path]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 7 and ("cuda-python" in done.stdout) == has_bindings
    wanted = (tmp_path / ".venv-headpose/requirements.txt").read_text()
    assert "!=1.23.*" in wanted and "opencv" not in wanted
