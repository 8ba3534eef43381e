"""Gets a checked engine for a model: from the cache, or built in FP16, or failing that in FP32."""

from __future__ import annotations

import atexit
import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.check import check
from headpose_ros.inference.model import BUNDLED, Model, bundled_model
from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.inference.tensorrt.cache import CacheEntry
from headpose_ros.inference.tensorrt.gpu import Gpu
from headpose_ros.inference.tensorrt.libraries import load_tensorrt
from headpose_ros.inference.tensorrt.run import BATCH_SIZES, TensorRtNetwork

_log = logging.getLogger(__name__)
PRECISIONS = ("fp16", "fp32")


class Engines:
    """Owns the networks that it gives. `close` may be called from any thread."""

    def __init__(self) -> None:
        trt = load_tensorrt()
        self.version: str = trt.__version__
        # Asked first, since TensorRT aborts the process on some machines with no usable GPU.
        self.gpu = Gpu()
        self._logger = trt.Logger(trt.Logger.ERROR)
        try:
            self._runtime = trt.Runtime(self._logger)
        except TypeError:  # What pybind11 raises when the constructor fails.
            self.gpu.close()
            raise HeadPoseError(
                f"TensorRT {self.version} does not start. Install the one that matches the driver."
            ) from None
        self._networks: list[TensorRtNetwork] = []
        self._busy = threading.Lock()
        self._closed = threading.Event()
        atexit.register(self.close)

    @property
    def description(self) -> str:
        precisions = ", ".join(f"{n.model.path.name} in {n.precision}" for n in self._networks)
        return f"TensorRT {self.version} on {self.gpu.name}, {precisions}"

    def entry(self, model: Model, precision: str) -> CacheEntry:
        return CacheEntry(model, self.gpu.name, self.version, precision)

    def network(self, model: Model) -> TensorRtNetwork:
        with self._busy:
            self._stop_if_closed()
            network = self._cached(model) or self._built(model)
            self._networks.append(network)
            return network

    def _cached(self, model: Model) -> TensorRtNetwork | None:
        model.reference  # noqa: B018 - a model that cannot be checked is refused before any build.
        for precision in PRECISIONS:
            entry = self.entry(model, precision)
            try:
                if plan := entry.read():
                    return self._checked(model, plan, precision)
            except HeadPoseError as error:
                _log.warning("Not using the cached engine %s: %s", entry.path, error)
        return None

    def _built(self, model: Model) -> TensorRtNetwork:
        for precision in PRECISIONS:
            _log.info("Building %s in %s. This can take minutes, once.", model.path.name, precision)
            try:
                plan = self._build_in_child(model, precision)
                network = self._checked(model, plan, precision)
            except HeadPoseError as error:
                self._stop_if_closed()
                problem = f"The {precision} engine of {model.path.name} is refused: {error}"
                _log.warning("%s", problem)
                continue
            self.entry(model, precision).write(plan)
            return network
        raise HeadPoseError(f"{problem.rstrip('.')}. Use backend cpu, or update TensorRT.")

    def _checked(self, model: Model, plan: bytes, precision: str) -> TensorRtNetwork:
        network = TensorRtNetwork(self._runtime, self.gpu, model, plan, precision)
        try:
            deviation = check(network, BATCH_SIZES)
            if not deviation.acceptable:
                raise HeadPoseError(f"it is {deviation}")
        except BaseException:
            network.close()
            raise
        return network

    def _build_in_child(self, model: Model, precision: str) -> bytes:
        try:
            with tempfile.TemporaryDirectory() as folder:
                return self._run_builder(model, precision, Path(folder))
        except OSError as error:
            raise HeadPoseError(f"{error}. Set TMPDIR to a writable folder") from None

    def _run_builder(self, model: Model, precision: str, folder: Path) -> bytes:
        graph, plan, log = folder / model.path.name, folder / ".plan", folder / ".log"
        graph.write_bytes(model.graph)
        command = [sys.executable, "-m", f"{__package__}.build", str(graph), precision, str(plan)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with log.open("wb") as output:
            child = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        try:
            while child.poll() is None and not self._closed.wait(0.05):
                pass
        finally:
            child.kill()
        if child.wait():
            last_lines = log.read_text(errors="replace").splitlines()[-2:]
            raise HeadPoseError(" ".join(last_lines) or f"the build ended with {child.returncode}")
        return plan.read_bytes()

    def _stop_if_closed(self) -> None:
        if self._closed.is_set():
            raise HeadPoseError("The tracker was closed while engines were being built.")

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        atexit.unregister(self.close)
        with self._busy:
            while self._networks:
                self._networks.pop().close()
            self.gpu.close()


def build_engines(paths: Sequence[Path]) -> Iterator[str]:
    """Fills the cache for these models, or for the bundled ones. Gives a line about each."""
    models = [CpuNetwork(path).model for path in paths or map(bundled_model, BUNDLED)]
    with closing(Engines()) as engines:
        for model in models:
            precision = engines.network(model).precision
            path = engines.entry(model, precision).path
            if not path.exists():
                raise HeadPoseError(f"The engine was built, but {path} could not be written.")
            yield f"{model.path.name}: {precision}, checked, in {path}"
