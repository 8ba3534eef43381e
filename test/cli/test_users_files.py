"""Nothing of the user's is lost or leaked, whatever goes wrong."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner

from headpose_ros.cli.main import main
from test.support.bags import write_bag
from test.support.paths import ROOT, finish, start
from test.support.pictures import write_clip, write_foreign_clip

OUTPUTS = {
    "--jsonl": "a.jsonl",
    "--csv": "a.csv",
    "--events": "e.csv",
    "--summary": "s.csv",
    "--video": "a.mp4",
    "--bag": "a",
    "--report": "a.html",
}


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "clip.mp4", 12)


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)], catch_exceptions=False)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_only_what_we_wrote_is_replaced(tmp_path):
    write_bag(tmp_path / "recorded", frames=2)
    (tmp_path / "recordings").mkdir()
    write_bag(tmp_path / "recordings/monday.bag", "ros1", frames=2)
    write_foreign_clip(tmp_path / "holiday.mp4")
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "params.yaml").write_text("/**: {ros__parameters: {fov: 70}}")
    (tmp_path / "link").symlink_to("recorded")
    before = contents(tmp_path)
    for arguments, cause in (
        (["clip.mp4", "--bag", "recordings"], "left alone"),
        (["clip.mp4", "--bag", "recorded"], "left alone"),
        (["clip.mp4", "--bag", "link"], "left alone"),
        (["clip.mp4", "--bag", "recorded/recorded.mcap"], "left alone"),
        (["clip.mp4", "--video", "holiday.mp4"], "left alone"),
        (["clip.mp4", "--csv", "recordings"], "left alone"),
        (["clip.mp4", "--csv", os.devnull], "left alone"),
        *(
            (["clip.mp4", option, "notes.txt"], "left alone")
            for option in ("--csv", "--events", "--summary", "--jsonl", "--report", "--bag")
        ),
        (["recorded", "--jsonl", "recorded/metadata.yaml"], "an input"),
        (["recorded", "--bag", "recorded/more.mcap"], "an input"),
        (["recordings", "--bag", "recordings"], "an input"),
        (["clip.mp4", "--params", "params.yaml", "--csv", "params.yaml"], "an input"),
        (["clip.mp4", "--bag", "out", "--csv", "out/heads.csv"], "another output"),
    ):
        result = analyze(*arguments, "--overwrite")
        assert result.exit_code == 1 and cause in result.output, arguments
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("option", "name"),
    [
        *OUTPUTS.items(),
        ("--bag", "a.mcap"),
        *(("--video", f"a.{end}") for end in ("mkv", "avi", "mov")),
    ],
)
def test_our_own_earlier_output_is_replaced(option, name):
    assert [analyze("clip.mp4", option, name, "--overwrite").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("option", ["--jsonl", "--csv", "--video", "--bag", "--report"])
def test_a_full_disk_is_one_line_and_keeps_the_old_output(tmp_path, option):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("a disk of the test's own needs the right to mount")
    write_clip(tmp_path / "long.mp4", 150, size=(320, 240))
    (tmp_path / "disk").mkdir()
    analyze("clip.mp4", option, f"old/{OUTPUTS[option]}")
    script = (
        "mount -t tmpfs -o size=1m none disk && cp -r old disk;"
        "head -c 4096 /dev/zero >disk/room;"
        'cat /dev/zero >disk/ballast 2>/dev/null; rm disk/room; "$@"; echo $?; diff -r old disk/old'
    )
    command = [sys.executable, "-m", "headpose_ros", "analyze", "long.mp4", "--overwrite"]
    command += [option, f"disk/old/{OUTPUTS[option]}"]
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, "sh", *command],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    (line,) = done.stderr.splitlines()
    assert done.stdout == "1\n" and f"Cannot write disk/old/{OUTPUTS[option]}: No space" in line


def test_a_url_is_refused_without_its_password():
    result = analyze("rtsp://admin:se/cret@camera.invalid/main?token=secret")
    assert result.exit_code == 1 and "rtsp://camera.invalid is a stream" in result.output
    assert "cret" not in result.output


def under_way(tmp_path, monkeypatch, inputs):
    clip = write_clip(tmp_path / "0.mp4", 1500, size=(160, 120))
    for number in range(1, inputs):
        os.link(clip, tmp_path / f"{number}.mp4")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    names = [f"{number}.mp4" for number in range(inputs)]
    outputs = ["--jsonl", "out.jsonl", "--report", "out.html", "--video", "out.mp4"]
    process = start("analyze", *names, *outputs, start_new_session=True)
    while process.poll() is None and not any(tmp_path.glob("tmp*/progress/0")):
        time.sleep(0.005)
    return process


@pytest.mark.parametrize(
    ("number", "inputs"),
    [(signal.SIGINT, 1), (signal.SIGINT, 3), (signal.SIGTERM, 3), (signal.SIGHUP, 3)],
)
def test_a_stop_keeps_what_was_done(tmp_path, monkeypatch, number, inputs):
    process = under_way(tmp_path, monkeypatch, inputs)
    os.killpg(process.pid, number)
    done = finish(process)
    assert (
        done.returncode == 130 and done.stderr == "Stopped early. The outputs hold what was done.\n"
    )
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert 0 < len(rows) < 1500 * inputs and "stopped before" in (tmp_path / "out.html").read_text()
    assert not [*tmp_path.glob("tmp*"), *tmp_path.glob(".*")]


@pytest.mark.parametrize("inputs", [1, 3])
def test_a_kill_leaves_no_worker_and_no_hidden_video(tmp_path, monkeypatch, inputs):
    process = under_way(tmp_path, monkeypatch, inputs)
    workers = psutil.Process(process.pid).children()
    process.kill()
    # Its pipes stay open for as long as any worker lives.
    finish(process, seconds=30)
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    assert not [*tmp_path.glob("out*"), *tmp_path.glob(".*")]
