import shutil
import subprocess
import sys
import zipfile

import pytest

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
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    printed = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, text=True)
    assert printed.split() == [
        str(tmp_path / "site/headpose_ros/trained_models/lwposr-fast.onnx"),
        "light",
        "1",
    ]
