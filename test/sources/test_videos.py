import struct

import numpy as np
import pytest

from headpose_ros import HeadPoseError
from headpose_ros.sources.videos import Video
from test.support.pictures import write_foreign_clip


def test_a_phones_rotation_is_applied(tmp_path):
    path = write_foreign_clip(tmp_path / "clip.mp4", 3)
    plain = next(Video(path).shots()).frame.bgr
    data = path.read_bytes()
    at, one = data.index(b"tkhd") + 44, 1 << 16
    path.write_bytes(data[:at] + struct.pack(">5i", 0, one, 0, -one, 0) + data[at + 20 :])
    assert np.array_equal(next(Video(path).shots()).frame.bgr, np.rot90(plain, -1))


def test_real_timestamps_are_used(tmp_path):
    path = write_foreign_clip(tmp_path / "clip.mkv", 6, rate=10)
    data = bytearray(path.read_bytes())
    # A Matroska block starts with its track and its time in milliseconds: delay one frame.
    at = data.index(b"\x81" + struct.pack(">h", 300) + b"\x00\x00\x00\x01")
    data[at + 1 : at + 3] = struct.pack(">h", 370)
    path.write_bytes(data)
    assert [shot.stamp for shot in Video(path).shots()] == pytest.approx(
        [0, 0.1, 0.2, 0.37, 0.4, 0.5]
    )


@pytest.mark.parametrize("name", ["clip.avi", "clip.mkv"])
def test_a_cut_video_gives_what_can_be_read(tmp_path, name):
    path, problems = write_foreign_clip(tmp_path / name, 60, size=(320, 240)), []
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 15 < len(list(Video(path).shots(problems.append))) < 45 and "cut short" in problems[0]


@pytest.mark.parametrize("name", ["notes.txt", "notes.mp4"])
def test_text_is_not_a_video(tmp_path, name):
    (tmp_path / name).write_text("Some notes.\n" * 500)
    with pytest.raises(HeadPoseError, match="not a video"):
        next(Video(tmp_path / name).shots())
