"""The shipped eye network, on the portrait, who looks into the lens."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Camera, HeadPoseError, HeadTracker
from headpose_ros.inference.model import bundled_model
from test.support.pictures import seen_through, with_heads


def off_the_lens(head):
    return np.degrees(np.arccos(head.gaze @ -head.position / np.linalg.norm(head.position)))


@pytest.mark.parametrize("roll", [0, 30, -40])
def test_a_look_into_the_lens_is_read_at_any_roll(tracker, roll):
    (head,) = tracker.estimate(with_heads((320, 240, 140, roll)))
    assert head.eyes_open > 0.9 and off_the_lens(head) < 10
    assert np.linalg.norm(head.gaze) == pytest.approx(1)
    assert 1 < np.degrees(head.gaze_deviation) < 12


@pytest.mark.parametrize("distortion", [(), (-0.2, 0.04, 0.0, 0.0, 0.0)])
def test_the_gaze_turns_with_the_view(tracker, distortion):
    camera = Camera(640, 480, fx=380.0, fy=380.0, cx=319.5, cy=239.5, distortion=distortion)
    turn = Rotation.from_euler("yx", [28, 12], degrees=True)
    (middle,) = tracker.estimate(seen_through(camera, Rotation.identity()), camera)
    (edge,) = tracker.estimate(seen_through(camera, turn), camera)
    assert np.degrees(np.arccos(turn.apply(middle.gaze) @ edge.gaze)) < 4


def test_eyes_behind_dark_glasses_are_unseen(tracker):
    image = with_heads((320, 240, 122))
    for x in (299, 343):
        cv2.ellipse(image, (x, 225), (20, 14), 3, 0, 360, (15, 15, 15), cv2.FILLED)
    (head,) = tracker.estimate(image)
    assert head.gaze is None and head.eyes_open is None


def test_only_the_face_that_is_large_enough_has_eyes(tracker):
    tracker.configure(min_face_size=0.03)
    near, far = tracker.estimate(with_heads((200, 240, 140), (480, 240, 28)))
    assert near.eyes_open > 0.9 and far.eyes_open is None


def test_the_eyes_can_be_left_out():
    (head,) = HeadTracker(backend="cpu", eyes=False).estimate(with_heads((320, 240, 140)))
    assert head.gaze is None and head.eyes_open is None


def test_another_kind_of_model_is_refused():
    with pytest.raises(HeadPoseError, match="is a pose model"):
        HeadTracker(backend="cpu", eyes_model=bundled_model("pose"))
