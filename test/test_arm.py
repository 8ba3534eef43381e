import json

import cv2
import pytest

from test.support import arm
from test.support.pictures import degrees_between, with_heads


@pytest.mark.skipif(not arm.is_ready(), reason="run `python -m test.support.arm` first")
def test_a_photo_on_arm_with_cores_offline_gives_the_same_pose(tracker, tmp_path):
    photo, rows = tmp_path / "photo.png", tmp_path / "rows.jsonl"
    cv2.imwrite(str(photo), picture := with_heads((250, 200, 150, 10)))
    options = ["--jsonl", rows, "--min-face-size", str(tracker.settings.min_face_size)]
    done = arm.python("-m", "headpose_ros", "analyze", photo, *options)
    assert done.returncode == 0, done.stderr
    (head,), (expected,) = json.loads(rows.read_text())["heads"], tracker.estimate(picture)
    assert degrees_between(head["orientation"], expected.orientation) < 0.5
    assert head["position"] == pytest.approx(expected.position, abs=0.003)
