"""Chooses between the CPU and TensorRT, and switches over while running."""

from __future__ import annotations

import logging
import threading
from pathlib import Path

import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.inference.model import REFERENCE_KEY, Model
from headpose_ros.inference.network import Network
from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.inference.outputs import Outputs
from headpose_ros.inference.tensorrt.engines import Engines

_log = logging.getLogger(__name__)


def _cause(error: Exception) -> str:
    if isinstance(error, HeadPoseError):
        return str(error)
    return f"TensorRT failed with {error!r}. Run `headpose doctor`, or use backend cpu."


class _Switch:
    """A network whose back end can change between frames."""

    def __init__(self, backend: Backend, cpu: CpuNetwork) -> None:
        self._backend, self.cpu, self.model = backend, cpu, cpu.model
        self.active: Network = cpu

    @property
    def fixed_size(self) -> tuple[int, int] | None:
        return self.active.fixed_size

    def run(self, batch: np.ndarray) -> Outputs:
        try:
            return self.active.run(batch)
        except HeadPoseError as error:
            if self._backend.choice == "tensorrt":
                raise
            self._backend.fall_back(error)
            return self.cpu.run(batch)


class Backend:
    """`name` is what runs the networks now, and `reason` says why."""

    def __init__(self, choice: str, threads: int) -> None:
        self.choice, self._threads = choice, threads
        self.name, self.reason = "cpu", "backend is cpu"
        self._switches: list[_Switch] = []
        self._engines: Engines | None = None
        self._builder: threading.Thread | None = None
        self._built: list[tuple[_Switch, Network]] | None = None
        self._closing = False

    @property
    def models(self) -> list[Model]:
        return [switch.model for switch in self._switches]

    def load(self, path: str | Path, role: str) -> Network:
        switch = _Switch(self, CpuNetwork(path, self._threads))
        if switch.model.role != role:
            raise HeadPoseError(
                f"{path} is a {switch.model.kind} model, not a {role} model. "
                "Give one that `python -m training export` made"
                + (", or YuNet." if role == "detector" else ".")
            )
        switch.cpu.prefer_int8()
        self._switches.append(switch)
        return switch

    def start(self) -> None:
        """Call once, after every `load`. Only `tensorrt` waits for engines to be built."""
        if self.choice == "cpu":
            self._announce("cpu", self.reason)
            return
        try:
            engines = self._engines = Engines()
            if self.choice == "tensorrt":
                self._built = [(switch, engines.network(switch.model)) for switch in self._switches]
                self.switch_if_ready()
                return
        except Exception as error:  # NVIDIA's bindings raise errors of several kinds.
            self.close()
            if self.choice == "tensorrt":
                raise HeadPoseError(_cause(error)) from None
            self._announce("cpu", _cause(error))
            return
        self._announce("cpu", "TensorRT's engines are being loaded or built")
        self._builder = threading.Thread(target=self._build, args=(engines,), daemon=True)
        self._builder.start()

    def _build(self, engines: Engines) -> None:
        checkable = [s for s in self._switches if REFERENCE_KEY in s.model.metadata]
        try:
            self._built = [(switch, engines.network(switch.model)) for switch in checkable]
        except Exception as error:  # Nobody else would see it, and the status must not stay.
            if not self._closing:
                self._announce("cpu", _cause(error), logging.WARNING)

    def switch_if_ready(self) -> None:
        """Call between frames, so that no frame sees two back ends."""
        if self._built is None or self._engines is None:
            return
        built, self._built = self._built, None
        for switch, network in built:
            switch.active = network
        left = [s.model.path.name for s in self._switches if s.active is s.cpu]
        rest = f"; {left[0]} has no reference outputs and stays on the CPU" if left else ""
        self._announce("tensorrt", self._engines.description + rest)

    def wait(self) -> None:
        """Blocks until the back end is final."""
        if self._builder:
            self._builder.join()
        self.switch_if_ready()

    def fall_back(self, error: HeadPoseError) -> None:
        self.close()
        self._announce("cpu", str(error), logging.WARNING)

    def close(self) -> None:
        self._closing = True
        for switch in self._switches:
            switch.active = switch.cpu
        if self._engines:
            self._engines.close()
        self._engines = self._built = None

    def _announce(self, name: str, reason: str, level: int = logging.INFO) -> None:
        self.name, self.reason = name, reason
        _log.log(level, "Running on %s: %s", name, reason)
