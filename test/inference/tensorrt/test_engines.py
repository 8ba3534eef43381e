"""Building, caching, checking and running, against the doubles."""

import copy
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from headpose_ros import HeadPoseError, HeadTracker
from headpose_ros.cli.main import main
from headpose_ros.inference.check import deviation
from headpose_ros.inference.model import BUNDLED, bundled_model
from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.inference.tensorrt.cache import cache_folder
from headpose_ros.inference.tensorrt.engines import Engines
from test.support.paths import RELEASED, data, finish, start
from test.support.pictures import degrees_between
from training import portrait

CPU = CpuNetwork(bundled_model("pose"))
IMAGE = portrait.scene(640, 480)


def crops(count):
    inputs = CPU.model.reference.inputs
    return np.stack([np.roll(inputs[n % len(inputs)], n // 4 - 4, axis=2) for n in range(count)])


def precision_in_use():
    with closing(Engines()) as engines:
        return engines.network(CPU.model).precision


@pytest.fixture
def builds(caplog):
    caplog.set_level(logging.INFO, "headpose_ros")
    return lambda: sum(message.startswith("Building") for message in caplog.messages)


@pytest.mark.parametrize("version", ["8.6.1", "10.3.0", "11.0.0"])
def test_any_batch_runs_with_one_launch_and_one_wait(doubles, version):
    cuda = doubles(version)
    with closing(Engines()) as engines:
        network = engines.network(CPU.model)
        assert network.precision == "fp16"
        for count in (1, 2, 4, 5, 16, 1, 40):
            cuda.calls.clear()
            outputs = network.run(crops(count))
            assert deviation(outputs, CPU.run(crops(count))).acceptable
            assert cuda.calls == ["cudaGraphLaunch", "cudaStreamSynchronize"] * -(-count // 16)
        kept = copy.deepcopy(outputs)
        network.run(crops(3)[::-1])
        np.testing.assert_equal(outputs, kept)
    assert not cuda.live
    with pytest.raises(HeadPoseError, match="closed"):
        network.run(crops(1))


def test_any_camera_shape_and_number_of_faces_use_the_same_engines(doubles, builds, tracker):
    doubles()
    with closing(HeadTracker(backend="tensorrt")) as on_gpu:
        for width, height, faces in (
            (640, 480, 1),
            (360, 900, 2),
            (1920, 600, 4),
            (1280, 1280, 25),
        ):
            image = portrait.scene(width, height, faces)
            heads, expected = (
                sorted(t.estimate(image), key=lambda h: np.round(h.position, 1).tolist())
                for t in (on_gpu, tracker)
            )
            assert len(heads) == len(expected) == faces
            assert (
                max(degrees_between(a.orientation, b.orientation) for a, b in zip(heads, expected))
                < 1
            )
    assert builds() == len(BUNDLED)


def test_the_cache_is_keyed_on_the_gpu_and_the_version(doubles, builds):
    cuda = doubles()
    assert precision_in_use() == precision_in_use() == "fp16" and builds() == 1
    cuda.gpu = b"Another"
    assert precision_in_use() == "fp16" and builds() == 2
    doubles("10.13.0")
    assert precision_in_use() == "fp16" and builds() == 3
    cuda.size = 4
    assert precision_in_use() == "fp16" and builds() == 4


@pytest.mark.parametrize("damage", ["cut", "empty", "foreign"])
def test_a_bad_cache_file_is_rebuilt_with_one_line(doubles, builds, caplog, damage):
    doubles("10.13.0")
    precision_in_use()
    (other,) = cache_folder().iterdir()
    doubles("10.3.0")
    path = other.with_name(other.name.replace("10.13.0", "10.3.0"))
    path.write_bytes(other.read_bytes()[: {"cut": 5000, "empty": 0, "foreign": None}[damage]])
    assert precision_in_use() == precision_in_use() == "fp16" and builds() == 2
    assert [r.levelname for r in caplog.records].count("WARNING") == 1


def test_an_fp16_engine_that_disagrees_is_rebuilt_in_fp32_once(doubles, builds, caplog):
    cuda = doubles(faults="fp16")
    assert precision_in_use() == precision_in_use() == "fp32" and builds() == 2
    assert "degrees" in caplog.text and not cuda.live


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ("fp16 fp32", "off its reference"),
        ("parse", "unknown operator"),
        ("crash", "139"),
        ("profile", "cannot set the engine up"),
    ],
)
def test_tensorrt_never_falls_back_but_auto_does(doubles, faults, cause):
    cuda = doubles(faults=faults)
    with pytest.raises(HeadPoseError, match=f"refused.*{cause}.*Use backend cpu"):
        HeadTracker(backend="tensorrt")
    assert not cuda.live and not cache_folder().exists()
    with closing(HeadTracker()) as tracker:
        tracker.backend.wait()
        assert tracker.backend.name == "cpu" and cause in tracker.backend.reason
        assert len(tracker.estimate(IMAGE)) == 1


def test_an_unforeseen_error_in_the_builder_thread_ends_the_wait(doubles):
    cuda = doubles(faults="unforeseen")
    with closing(HeadTracker()) as tracker:
        tracker.backend.wait()
        assert tracker.backend.name == "cpu" and "bad_alloc" in tracker.backend.reason
    with pytest.raises(HeadPoseError, match="bad_alloc"):
        HeadTracker(backend="tensorrt")
    assert not cuda.live


def test_released_models_run_on_tensorrt(doubles):
    doubles()
    models = {
        "pose_model": RELEASED / "lwposr-fast.onnx",
        "detector_model": RELEASED / "detector.onnx",
    }
    with closing(HeadTracker(backend="tensorrt", **models)) as on_gpu:
        (head,) = on_gpu.estimate(IMAGE)
    (expected,) = HeadTracker(backend="cpu", **models).estimate(IMAGE)
    assert degrees_between(head.orientation, expected.orientation) < 0.5


def test_a_missing_dla_library_names_its_package(tmp_path, monkeypatch):
    (tmp_path / "tensorrt.py").write_text("raise ImportError('libnvdla_compiler.so: no such file')")
    monkeypatch.delitem(sys.modules, "tensorrt", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    assert "apt install nvidia-l4t-dla-compiler" in HeadTracker().backend.reason


def test_with_no_tensorrt_the_reason_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    assert "tensorrt does not import" in HeadTracker().backend.reason
    with pytest.raises(HeadPoseError, match="install JetPack's"):
        HeadTracker(backend="tensorrt")


def test_the_cpu_serves_during_the_build_and_tracks_survive_the_switch(
    doubles, tmp_path, monkeypatch
):
    cuda = doubles(faults="hold")
    monkeypatch.setenv("DOUBLE_TENSORRT_RELEASE", str(tmp_path / "go"))
    with closing(HeadTracker()) as tracker:
        (before,) = tracker.update(IMAGE, 0.0)
        assert tracker.backend.name == "cpu"
        (tmp_path / "go").touch()
        tracker.backend.wait()
        cuda.calls.clear()
        (after,) = tracker.update(IMAGE, 0.03)
        assert tracker.backend.name == "tensorrt" and "cudaGraphLaunch" in cuda.calls
        cuda.failing["cudaGraphLaunch"] = 0
        (last,) = tracker.update(IMAGE, 0.06)
        assert tracker.backend.name == "cpu" and "cudaErrorLaunchFailure" in tracker.backend.reason
        assert before.id == after.id == last.id and not cuda.live


def test_closing_stops_a_build(doubles, tmp_path, monkeypatch):
    cuda = doubles(faults="hold")
    monkeypatch.setenv("DOUBLE_TENSORRT_RELEASE", str(tmp_path / "never"))
    tracker = HeadTracker()
    tracker.update(IMAGE, 0.0)
    tracker.close()
    tracker.backend.wait()
    assert tracker.backend.name == "cpu" and not cuda.live


def test_a_failure_at_any_step_of_the_set_up_leaks_nothing(doubles):
    cuda = doubles()
    precision_in_use()
    doubles(faults="parse")
    for call in ("cudaMallocHost", "cudaMalloc", "cudaMemcpyAsync", "cudaStreamSynchronize"):
        cuda.failing = {call: 1}
        with pytest.raises(HeadPoseError):
            precision_in_use()
        assert not cuda.live


def test_an_engine_that_cannot_be_captured_still_runs(doubles, caplog):
    cuda = doubles(faults="capture")
    assert precision_in_use() == "fp16" and "no CUDA graph" in caplog.text and not cuda.live


def test_a_cache_that_cannot_be_written_does_no_harm(doubles, tmp_path, monkeypatch, caplog):
    doubles()
    (tmp_path / "file").touch()
    monkeypatch.setenv("HEADPOSE_CACHE", str(tmp_path / "file" / "engines"))
    assert precision_in_use() == "fp16" and "Set HEADPOSE_CACHE" in caplog.text


def test_two_nodes_may_start_at_once(doubles):
    doubles()
    both = [start("engine") for _ in range(2)]
    assert [finish(process).returncode for process in both] == [0, 0]
    assert [path.suffix for path in cache_folder().iterdir()] == [".engine"] * len(BUNDLED)
    doubles(faults="parse")
    assert precision_in_use() == "fp16"


def test_an_engine_from_one_thread_runs_on_another(doubles):
    doubles()
    with closing(Engines()) as engines, ThreadPoolExecutor(1) as other:
        network = other.submit(engines.network, CPU.model).result()
        assert deviation(network.run(crops(3)), CPU.run(crops(3))).acceptable


def test_yunet_stays_on_the_cpu_because_it_cannot_be_checked(doubles):
    doubles()
    yunet = data("peers/yunet_s_dynamic.onnx")
    with pytest.raises(HeadPoseError, match="no reference outputs"):
        HeadTracker(backend="tensorrt", detector_model=yunet)
    with closing(HeadTracker(detector_model=yunet)) as tracker:
        tracker.backend.wait()
        assert "stays on the CPU" in tracker.backend.reason and len(tracker.estimate(IMAGE)) == 1


def test_the_commands_reach_tensorrt(doubles):
    doubles()
    engine, doctor, bench = (
        CliRunner().invoke(main, words.split())
        for words in ("engine", "doctor", "bench --frames 10")
    )
    assert engine.output.count("fp16, checked") == len(BUNDLED)
    assert doctor.output.count("ok   tensorrt") == len(BUNDLED) and "Double sm87" in doctor.output
    rows = [line.split()[:2] for line in bench.output.splitlines() if " / " in line][1:]
    assert rows == [[name, faces] for name in ("cpu", "tensorrt") for faces in ("1", "4", "16")]
