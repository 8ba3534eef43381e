"""What NVIDIA's real libraries can prove with no GPU."""

import importlib
import json
import os
import re
import shutil
import subprocess

import pytest

from headpose_ros.inference.model import BUNDLED, bundled_model
from test.support.nvidia import FOLDER, python_with
from test.support.paths import ROOT
from test.support.rtx import engine_size

SOURCE = "".join(
    path.read_text() for path in (ROOT / "headpose_ros/inference/tensorrt").glob("*.py")
)
PRINT_MISSING = """
import functools, inspect, json, sys
for name in json.loads(sys.argv[1]):
    try:
        functools.reduce(getattr, name.split("."), library)
    except AttributeError:
        print(name)
"""


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
@pytest.mark.parametrize("kind", BUNDLED)
def test_tensorrt_rtx_builds_every_shipped_model(kind, precision):
    assert engine_size(bundled_model(kind), precision) > 100_000


def public_names(double):
    for name, thing in vars(double).items():
        if isinstance(thing, type) and thing.__module__ == double.__name__:
            members = getattr(thing, "__members__", vars(thing))
            yield name
            yield from (f"{name}.{member}" for member in members if not member.startswith("_"))


def empty_libraries(binding, folder):
    """The bindings link to gigabytes of libraries, which listing their names does not need."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    needed = re.findall(r"(\S+) => not found", subprocess.check_output(["ldd", binding], text=True))
    symbols = subprocess.check_output(["nm", "-D", "-u", binding], text=True)
    names = re.findall(r" U (?!_?Py)(\w+)$", symbols, re.MULTILINE)
    source = "".join(f"long {name}(void) {{ return 0; }}\n" for name in names)
    for library in needed:
        command = ["cc", "-shared", "-fPIC", "-w", "-xc", "-", "-o", folder / library]
        subprocess.run(command, input=source, text=True, check=True)


@pytest.mark.parametrize("version", ["8.6.1", "10.3.0", "11.4.0"])
def test_every_tensorrt_name_exists(doubles, version, tmp_path):
    """Our code runs on the double, which has only these names; and so must the real bindings."""
    doubles(version)
    names = set(public_names(importlib.import_module("tensorrt")))
    names |= set(re.findall(r"\btrt\.([A-Zf]\w+)", SOURCE))
    assert len(names) > 45
    for binding in (FOLDER / version).glob("tensorrt_bindings/tensorrt.so"):
        empty_libraries(binding, tmp_path)
    code = f"import sys; sys.path.insert(0, {str(FOLDER / version / 'tensorrt_bindings')!r})\n"
    code += "import tensorrt as library" + PRINT_MISSING
    libraries = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    missing = python_with(
        version, code, json.dumps([*names, "NoSuchName"]), LD_LIBRARY_PATH=libraries
    )
    assert missing.split() == ["NoSuchName"]


@pytest.mark.parametrize("version", ["cuda12", "cuda13"])
def test_every_cuda_name_exists_and_takes_as_many_arguments(doubles, version):
    doubles()
    double = importlib.import_module("cuda.bindings.runtime")
    names = {*public_names(double), *re.findall(r"\bcuda\.(cuda[\w.]+)", SOURCE)}
    counts = {
        n: f.__wrapped__.__code__.co_argcount
        for n, f in vars(double).items()
        if hasattr(f, "__wrapped__")
    }
    code = "from cuda.bindings import runtime as library" + PRINT_MISSING
    code += (
        f"for name, count in {counts}.items():\n"
        "    assert count == len(inspect.signature(getattr(library, name)).parameters), name\n"
    )
    code += "device = library.cudaDeviceProp(); device.name.decode(), device.major, device.minor"
    code += ", device.multiProcessorCount"
    assert len(names) > 20
    assert python_with(version, code, json.dumps([*names, "NoSuchName"])).split() == ["NoSuchName"]
