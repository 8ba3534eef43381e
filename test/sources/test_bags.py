import pytest
import yaml

from headpose_ros import HeadPoseError
from headpose_ros.sources.bags.bag import Bag
from headpose_ros.sources.folders import find_recordings
from test.support.bags import FOCAL, PERIOD, START, write_bag
from test.support.paths import data

STAMPS = [START + number * PERIOD for number in range(12)]


def stamps(path, report=pytest.fail):
    (bag,) = find_recordings([path])
    shots = list(bag.shots(report))
    assert all(shot.camera.fx == FOCAL and shot.frame_id == "eye" for shot in shots)
    return [shot.nanoseconds for shot in shots]


@pytest.mark.parametrize(
    ("kind", "compression"),
    [
        ("mcap", None),
        ("mcap", "STORAGE"),
        ("mcap", "MESSAGE"),
        ("sqlite3", None),
        ("sqlite3", "FILE"),
        ("ros1", None),
        ("ros1", "LZ4"),
    ],
)
def test_bags_give_their_own_stamps_and_calibration(tmp_path, kind, compression):
    path = write_bag(
        tmp_path / ("run.bag" if kind == "ros1" else "run"), kind, compression=compression
    )
    assert stamps(path) == stamps(tmp_path) == STAMPS
    if kind != "ros1":
        (part,) = (file for file in path.iterdir() if file.suffix != ".yaml")
        assert stamps(part) == STAMPS


@pytest.mark.parametrize(("kind", "suffix"), [("mcap", ".mcap"), ("sqlite3", ".db3")])
def test_a_split_bag_is_one_recording_with_or_without_its_metadata(tmp_path, kind, suffix):
    (folder := tmp_path / "run").mkdir()
    for number in range(12):
        part = write_bag(tmp_path / "part", kind, frames=1, start=STAMPS[number])
        metadata = yaml.safe_load((part / "metadata.yaml").read_text())
        next(part.glob(f"*{suffix}")).rename(folder / f"run_{number}{suffix}")
        (part / "metadata.yaml").unlink()
        part.rmdir()
    assert stamps(folder) == STAMPS
    about = metadata["rosbag2_bagfile_information"]
    about["relative_file_paths"] = [f"run_{number}{suffix}" for number in range(12)]
    about["files"] = [about["files"][0] | {"path": name} for name in about["relative_file_paths"]]
    (folder / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert stamps(folder) == STAMPS


@pytest.mark.parametrize(
    ("kind", "compression"), [("mcap", None), ("sqlite3", None), ("ros1", None), ("ros1", "BZ2")]
)
def test_a_cut_bag_gives_what_can_be_read(tmp_path, kind, compression):
    path = write_bag(
        tmp_path / ("run.bag" if kind == "ros1" else "run"), kind, compression=compression
    )
    file = path if kind == "ros1" else next(f for f in path.iterdir() if f.suffix != ".yaml")
    file.write_bytes(file.read_bytes()[: int(0.7 * file.stat().st_size)])
    problems = []
    read = stamps(path, problems.append)
    assert 4 <= len(read) < 12 and read == STAMPS[: len(read)]
    assert len(problems) == 1 and "cut short" in problems[0]


def test_several_image_topics_are_listed(tmp_path):
    path = write_bag(
        tmp_path / "run", topics=("/cam/image_raw", "/cam/image_raw/compressed"), frames=2
    )
    with pytest.raises(HeadPoseError, match="--topic: /cam/image_raw, /cam/image_raw/compressed"):
        Bag(path).length()
    assert [shot.camera.fx for shot in Bag(path, "cam/image_raw/compressed").shots()] == [FOCAL] * 2


def test_a_real_drivers_bag():
    (shot,) = Bag(data("cameras/fiducials-jpeg-with-info.bag")).shots()
    assert (shot.frame.width, shot.frame_id, shot.nanoseconds) == (
        1280,
        "raspicam",
        1491682360_314066469,
    )
    assert (shot.camera.fx, shot.camera.distortion[0]) == pytest.approx(
        (1014.343, 0.157006), rel=1e-5
    )


def test_what_is_not_a_bag(tmp_path):
    for name in ("a.bag", "a.mcap", "a.db3"):
        (tmp_path / name).write_text("hello")
        with pytest.raises(HeadPoseError, match="not a bag"):
            Bag(tmp_path / name).length()
