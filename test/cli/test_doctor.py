import sys

import pytest

from headpose_ros.inference.model import BUNDLED
from headpose_ros.sources.capture import has_gstreamer
from test.support.paths import run


def doctor_with(tmp_path, monkeypatch, module, code, first=True):
    (tmp_path / f"{module}.py").write_text(code)
    monkeypatch.setattr(
        sys, "path", [str(tmp_path), *sys.path] if first else [*sys.path, str(tmp_path)]
    )
    done = run("doctor")
    assert "Traceback" not in done.stderr
    return done.returncode, [line for line in done.stdout.splitlines() if line.startswith("FAIL")]


def test_a_sound_machine_passes():
    done = run("doctor")
    assert done.returncode == 0 and done.stdout.count("ok   cpu") == len(BUNDLED)


@pytest.mark.parametrize("module", ["cv2", "cv_bridge"])
def test_a_numpy_that_breaks_the_system_is_reported(tmp_path, monkeypatch, module):
    status, failures = doctor_with(
        tmp_path, monkeypatch, module, "raise AttributeError('_ARRAY_API not found')"
    )
    assert (
        status == 1 and f"breaks {module}" in failures[0] and "pip uninstall numpy" in failures[0]
    )


@pytest.mark.skipif(has_gstreamer(), reason="this OpenCV has GStreamer")
def test_a_wheel_that_hides_the_systems_opencv_is_reported(tmp_path, monkeypatch):
    status, failures = doctor_with(tmp_path, monkeypatch, "cv2", "", first=False)
    assert status == 1 and "hides the system's" in failures[0]


def test_a_missing_model_is_reported():
    done = run("doctor", "absent.onnx")
    assert done.returncode == 1 and "Cannot read the model absent.onnx" in done.stdout


def test_an_onnx_runtime_that_aborts_on_arm_is_named(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import platform; platform.machine = lambda: 'aarch64'"
    )
    (tmp_path / "onnxruntime-1.23.2.dist-info").mkdir()
    (tmp_path / "onnxruntime-1.23.2.dist-info/METADATA").write_text("Version: 1.23.2\n")
    status, (failure,) = doctor_with(tmp_path, monkeypatch, "onnxruntime", "import os; os.abort()")
    assert status == 1 and "1.23.2 aborts" in failure and "are offline" in failure
