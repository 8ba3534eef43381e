import importlib
import sys

import pytest

from test.support.paths import ROOT

DOUBLED = ("tensorrt", "cuda", "cuda.bindings", "cuda.bindings.runtime")


@pytest.fixture
def doubles(monkeypatch):
    """Call it to put the doubles in place of NVIDIA's libraries, and get CUDA's state."""
    pytest.importorskip("onnx")
    real = {name: sys.modules.pop(name) for name in DOUBLED if name in sys.modules}
    monkeypatch.syspath_prepend(ROOT / "test" / "doubles")

    def install(version="10.3.0", faults=""):
        monkeypatch.setenv("DOUBLE_TENSORRT_VERSION", version)
        monkeypatch.setenv("DOUBLE_TENSORRT_FAULTS", faults)
        sys.modules.pop("tensorrt", None)
        return importlib.import_module("cuda.bindings.runtime").state

    yield install
    for name in DOUBLED:
        sys.modules.pop(name, None)
    sys.modules.update(real)
