"""Where tests find the checkout and the optional test data, and how they run commands."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# The models and checkpoints of release 0.1.0.
RELEASED = ROOT / "test/released"
DATA = Path(os.environ.get("HEADPOSE_TEST_DATA", ROOT.parent / "shared"))


def data(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} cannot be redistributed, and is not in HEADPOSE_TEST_DATA")
    return DATA / name


def start(*arguments, module="headpose_ros", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    return subprocess.Popen(command, env=environment, **pipes | options)


def finish(process, seconds=180):
    try:
        output, errors = process.communicate(timeout=seconds)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def run(*arguments, **options):
    return finish(start(*arguments, **options))


def hide(folder, monkeypatch, *modules):
    """The commands that a test runs from now on find these modules missing."""
    (folder / "hidden").mkdir()
    for name in modules:
        (folder / "hidden" / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    monkeypatch.syspath_prepend(folder / "hidden")
