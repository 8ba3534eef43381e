import shutil

import pytest
import yaml
from click.testing import CliRunner

from headpose_ros import Direction, HeadPoseError
from headpose_ros.cli.main import main
from headpose_ros.cli.zone_file import save_zone
from headpose_ros.settings.parameter_file import read_parameter_file, settings_from_values
from headpose_ros.support.demo_clip import DEMO_CLIP
from test.support.paths import ROOT

ZONE = Direction("screen", (10.0, -20.0), (5.0, 6.5))


def teach(*arguments):
    return CliRunner().invoke(main, ["teach", *map(str, arguments)])


def targets_in(path):
    return {t.name: t for t in settings_from_values(read_parameter_file(path))[0].targets}


def test_a_glance_of_the_eyes_alone_is_taught_from_a_clip(tmp_path):
    path = tmp_path / "zones.yaml"
    teach("ahead", "--from", DEMO_CLIP, "--at", "0.5-1.5", "--save", path)
    done = teach("aside", "--from", DEMO_CLIP, "--at", "7.7-8.5", "--save", path)
    zones = targets_in(path)
    assert zones["ahead"].angles == pytest.approx((14, 4), abs=8)
    assert zones["ahead"].angles[0] - zones["aside"].angles[0] == pytest.approx(30, abs=10)
    printed = yaml.safe_load(done.stdout)["/**"]["ros__parameters"]["targets"]["aside"]
    assert tuple(printed["angles"]) == zones["aside"].angles


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["camera"], "built in"),
        (["a.b"], "Use letters"),
        (["road", "--at", "1-2"], "give both"),
        (["road", "--from", DEMO_CLIP, "--at", "3-1"], "as in 12-14"),
        (["road", "--from", DEMO_CLIP, "--at", "60-62"], "ends at 9.9 s"),
        (["road", "--from", "absent.mp4", "--at", "1-2"], "does not exist"),
    ],
)
def test_a_bad_lesson_names_its_cause_and_saves_nothing(tmp_path, arguments, cause):
    done = teach(*arguments, "--save", tmp_path / "zones.yaml")
    assert done.exit_code and cause in done.stderr and not list(tmp_path.glob("*.yaml"))


@pytest.mark.parametrize("example", ["cabin", "reception"])
def test_teaching_an_example_changes_only_that_zones_lines(tmp_path, example):
    original, link = ROOT / "config" / f"{example}.yaml", tmp_path / "link.yaml"
    link.symlink_to(shutil.copy(original, tmp_path))
    link.chmod(0o600)
    name = list(targets_in(link))[-1]
    save_zone(link, Direction(name, ZONE.angles, ZONE.spread))
    lines = link.read_text().splitlines()
    assert lines[:-2] == original.read_text().splitlines()[:-2]
    assert [line.strip() for line in lines[-2:]] == ["angles: [10.0, -20.0]", "spread: [5.0, 6.5]"]
    assert link.is_symlink() and link.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "text",
    [
        "",
        "/**:\n  ros__parameters:\n",
        "other:\n  ros__parameters: {x: 1}\nfront:\n  headpose:\n    ros__parameters: {fov: 70}\n",
        "/**:\n  ros__parameters:\n    targets.screen.shape: sphere\n"
        "    targets.screen.radius: 1.0\n    targets.screen.position: [0.0, 0.0, 0.0]\n"
        "headpose:\n  ros__parameters: {fov: 70}\n",
    ],
)
def test_a_zone_goes_where_the_node_reads_it(tmp_path, text):
    path = tmp_path / "zones.yaml"
    path.write_text(text)
    save_zone(path, ZONE)
    assert targets_in(path) == {"screen": ZONE}
    assert ("fov: 70" in path.read_text()) == ("fov: 70" in text)


@pytest.mark.parametrize(
    "text",
    [
        "shopping: [milk]\n",
        "/**:\n  ros__parameters:\n    targets:\n"
        "      screen: &zone {shape: direction, angles: [0.0, 0.0], spread: [5.0, 5.0]}\n"
        "      twin: *zone\n",
    ],
)
def test_a_file_that_would_be_harmed_is_left_alone(tmp_path, text):
    path = tmp_path / "mine.yaml"
    path.write_text(text)
    with pytest.raises(HeadPoseError, match=r"mine\.yaml"):
        save_zone(path, ZONE)
    assert path.read_text() == text and len(list(tmp_path.glob("*.yaml"))) == 1
