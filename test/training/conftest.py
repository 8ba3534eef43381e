import importlib.util
from contextlib import suppress

import pytest
from click.testing import CliRunner

collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["*"]

# PyTorch's optimisers load it, and its LLVM crashes a process that has rendered with Mesa's first.
with suppress(ImportError):
    importlib.import_module("triton")


@pytest.fixture(scope="session")
def faces(tmp_path_factory):
    from test.support.packs import face_pack

    return face_pack(tmp_path_factory.mktemp("packs") / "faces.zip")


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    from test.support.packs import scene_pack

    return scene_pack(tmp_path_factory.mktemp("packs") / "scenes.zip")


@pytest.fixture
def training():
    """Runs `python -m training ...` in this process, and gives its output."""
    from training.__main__ import main

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
