"""`--out` and `--scheduler`."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from headpose_ros.cli.main import main
from test.support.bags import write_bag
from test.support.paths import ROOT, finish, hide, run, start
from test.support.pictures import write_clip

TABLES = {"--csv": "a.csv", "--events": "e.csv", "--summary": "s.csv", "--jsonl": "a.jsonl"}


def write_recording(path, *arguments, **options):
    """In a folder, a clip with our own mark would be passed over as an earlier output."""
    write_clip(path, *arguments, **options)
    path.write_bytes(path.read_bytes().replace(b"headpose_ros", b"someone_else"))
    return path


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, faces in (("monday/a.mp4", 1), ("tuesday/a.mp4", 2)):
        write_recording(tmp_path / "in" / name, 6, faces=faces, size=(320, 240))


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)], catch_exceptions=False)


def counts(*arguments):
    """How many inputs were analyzed, and how many had been done."""
    result = analyze(*arguments, "--out", "out")
    assert result.exit_code == 0, result.output
    return [int(word) for word in result.output.splitlines()[-1].split() if word.isdecimal()]


def tables_in(folder):
    return [word for option, name in TABLES.items() for word in (option, f"{folder}/{name}")]


def contents(folder):
    return [Path(folder, name).read_bytes() for name in TABLES.values()]


def test_a_rerun_redoes_only_what_changed(tmp_path):
    write_bag(tmp_path / "in/run", frames=3)
    assert counts("in") == [3, 0]
    assert counts("in", "--threads", 2, "--report", "report.html") == [0, 3]
    write_recording(tmp_path / "in/monday/a.mp4", 7, size=(320, 240))
    assert counts("in") == [1, 2]
    next(tmp_path.glob("out/run-*/heads.csv")).write_text("source")
    assert counts("in") == [1, 2]
    next(tmp_path.glob("out/run-*/result.json")).write_text("[")
    assert counts("in") == [1, 2]
    assert counts("in", "--distraction-seconds", 2) == [3, 0]
    assert counts("in", "--distraction-seconds", 2, "--thumbnails") == [3, 0]


def test_a_changed_calibration_or_model_is_noticed(tmp_path):
    for focal, expected in ((300, [2, 0]), (300, [0, 2]), (310, [2, 0])):
        lens = f"{{width: 320, height: 240, k: [{focal}, 0, 160, 0, {focal}, 120, 0, 0, 1]}}"
        Path("lens.yaml").write_text(lens)
        assert counts("in", "--calibration", "lens.yaml") == expected
    for folder in ("trained_models", "test/released"):
        shutil.copy(ROOT / folder / "detector.onnx", "mine.onnx")
        assert counts("in", "--detector-model", "mine.onnx") == [2, 0]


def test_kept_results_give_the_same_outputs_however_the_inputs_are_named(tmp_path):
    assert counts("in") == [2, 0]
    assert counts(tmp_path / "in", *tables_in("kept"), "--bag", "kept/a.mcap") == [0, 2]
    analyze(tmp_path / "in", *tables_in("plain"), "--bag", "plain/a.mcap")
    assert contents("kept") == contents("plain")
    assert Path("kept/a.mcap").read_bytes() == Path("plain/a.mcap").read_bytes()


def test_the_same_command_may_be_repeated_until_its_output_is_edited():
    command = ["in", "--csv", "out/all.csv", "--video", "seen.mp4"]
    assert [counts(*command) for _ in range(2)] == [[2, 0], [0, 2]]
    os.remove("seen-1-a.mp4")
    assert counts(*command) == [1, 1] and Path("seen-1-a.mp4").exists()
    with open("out/all.csv", "a") as file:
        file.write("my own note")
    assert "--overwrite" in analyze(*command, "--out", "out").output
    assert Path("out/all.csv").read_text().endswith("my own note")


def test_what_could_not_be_read_is_tried_again_and_damage_is_told_again(tmp_path):
    Path("in/broken.mp4").write_text("x")
    cut = write_recording(tmp_path / "in/cut.mkv", 60, size=(160, 120))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    for told in ("3 analyzed", "3 done before"):
        result = analyze("in", "--out", "out")
        assert result.exit_code == 1
        assert all(text in result.output for text in ("broken.mp4", "cut short", told))
    assert not list(tmp_path.glob("out/broken*"))


def test_out_is_kept_apart_from_inputs_and_other_outputs(tmp_path):
    write_bag(tmp_path / "run", frames=1)
    for arguments, cause in (
        (["run", "--out", "run/results"], "an input"),
        (["in", "--out", "poses/results", "--bag", "poses"], "another output"),
        (["in", "--out", "run/metadata.yaml"], "Cannot write"),
        (["in", "--scheduler", "127.0.0.1:1"], "needs --out"),
    ):
        result = analyze(*arguments)
        assert result.exit_code == 1 and cause in result.output, arguments


def until(condition, process):
    while not (found := condition()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    return found


def add_long_clips(count, frames):
    clip = write_recording(Path("in/z0.mp4"), frames, size=(160, 120))
    for number in range(1, count):
        os.link(clip, f"in/z{number}.mp4")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_goes_on_where_it_was(tmp_path, stop):
    add_long_clips(1, frames=600)
    process = start("analyze", "in", *tables_in("resumed"), "--out", "out")
    until(lambda: len(list(tmp_path.glob("out/*/result.json"))) >= 2, process)
    until(lambda: list(tmp_path.glob("out/.*/*/progress/2")), process)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
    for member in family:
        member.suspend()
    assert "Another run" in analyze("in", "--out", "out").output
    process.send_signal(stop)
    for member in family[stop == signal.SIGKILL :]:
        member.resume()
    finish(process)
    assert not list(tmp_path.glob("out/z0*"))
    assert counts("in", *tables_in("resumed")) == [1, 2]
    analyze("in", *tables_in("plain"))
    assert contents("resumed") == contents("plain") and not list(tmp_path.glob("out/.*work"))


def test_without_dask_the_extra_is_named(tmp_path, monkeypatch):
    hide(tmp_path, monkeypatch, "distributed")
    assert "[cluster]" in run("analyze", "in", "--out", "out", "--scheduler", "127.0.0.1:1").stderr


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler, and two workers whose own folder is not the user's."""
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
        )
        address, workers = scheduler.scheduler_address, []
        (tmp_path / "elsewhere").mkdir()
        for _ in range(2):
            worker = subprocess.Popen(
                [
                    *(sys.executable, "-m", "distributed.cli.dask_worker", address),
                    *("--no-nanny", "--nthreads", "1", "--no-dashboard", "--host", "127.0.0.1"),
                    *("--dashboard-address", "127.0.0.1:0", "--local-directory", "."),
                ],
                cwd=tmp_path / "elsewhere",
                env=os.environ | {"PYTHONPATH": str(ROOT)},
                stderr=subprocess.DEVNULL,
            )
            stack.callback(worker.wait)
            stack.callback(worker.kill)
            workers.append(worker)
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_tables(tmp_path, cluster):
    address, workers = cluster
    add_long_clips(2, frames=300)
    write_bag(tmp_path / "in/run", frames=3)
    process = start("analyze", "in", *tables_in("dask"), "--out", "out", "--scheduler", address)

    def one_midway():
        # It tells its progress only after many frames.
        if list(tmp_path.glob("out/.*/*/progress/[34]")):
            for worker in workers:
                if any("/in/z" in file.path for file in psutil.Process(worker.pid).open_files()):
                    return worker

    until(one_midway, process).kill()
    done = finish(process)
    assert (done.returncode, done.stdout) == (0, "out: 5 analyzed, 0 done before.\n"), done.stderr
    analyze("in", *tables_in("local"))
    assert contents("dask") == contents("local")
    assert counts("in") == [0, 5]
