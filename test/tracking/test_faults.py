"""Stamps, depth, lenses and sensors that misbehave."""

import random

import cv2
import numpy as np
import pytest

from headpose_ros import Camera, HeadTracker
from headpose_ros.imaging.compressed import depth_from_compressed
from test.support.pictures import compressed_depth, degrees_between, with_heads
from training import portrait

ONE = with_heads((320, 240, 140))


def test_a_late_frame_is_dropped_and_gives_the_last_heads_again(tracker):
    (first,) = tracker.update(ONE, 5.0)
    assert tracker.update(with_heads(), 4.999) == [first] and tracker.was_late
    assert tracker.update(ONE, 5.03)[0].id == 1 and not tracker.was_late


def test_a_clock_that_is_set_back_a_little_costs_two_frames_and_no_id(tracker):
    late = []
    for stamp in (5.0, 5.03, 4.3, 4.33, 4.36, 4.39):
        assert [head.id for head in tracker.update(ONE, stamp)] == [1]
        late.append(tracker.was_late)
    assert late == [False, False, True, True, False, False]


@pytest.mark.parametrize(
    "stamp_of", [lambda n: 0.0, lambda n: n // 3 / 10], ids=["zero", "repeated"]
)
def test_stamps_that_stand_still_add_no_jitter(stamp_of):
    noise = np.random.default_rng(0).integers(0, 25, (40, *ONE.shape), np.uint8)
    jitters = []
    for stamp in (lambda n: n / 30, stamp_of):
        tracker = HeadTracker(backend="cpu")
        heads = [tracker.update(cv2.add(ONE, grain), stamp(n))[0] for n, grain in enumerate(noise)]
        steps = [degrees_between(a.orientation, b.orientation) for a, b in zip(heads, heads[1:])]
        jitters.append(np.median(steps))
    assert jitters[1] < 1.3 * jitters[0]


def test_with_no_stamps_the_time_of_arrival_counts(tracker):
    tracker.update(ONE, 0.0, received=10.0)
    assert tracker.update(ONE, 0.0, received=10.1)[0].id == 1
    assert tracker.update(ONE, 0.0, received=20.0)[0].id == 2


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_repeated_and_dropped_frames_keep_one_id_and_the_right_place(tracker, seed):
    chance = random.Random(seed)
    numbers = [n for n in range(40) for _ in range(chance.choice([0, 1, 1, 1, 2]))]
    for number in sorted(numbers, key=lambda n: n + chance.uniform(0, 4)):
        (head,) = tracker.update(with_heads((200 + 4 * number, 240, 140)), number / 30)
        is_right = (head.box[0] + head.box[2]) / 2 == pytest.approx(200 + 4 * number, abs=6)
        assert head.id == 1 and (is_right or tracker.was_late)


@pytest.mark.parametrize("bad", [np.uint16(65535), np.float32(1500), np.uint16(2)])
def test_depth_that_no_such_head_could_have_is_not_used(tracker, bad):
    wrong = np.full((480, 640), bad)
    assert tracker.estimate(ONE, depth=wrong)[0].position == pytest.approx(
        tracker.estimate(ONE)[0].position
    )
    for number, depth in enumerate([np.full((480, 640), 1500, np.uint16), wrong, None]):
        (head,) = tracker.update(ONE, number / 30, depth=depth)
        assert head.position[2] == pytest.approx(1.5, abs=0.03)
        assert bool(tracker.doubts) == (depth is wrong)


@pytest.mark.parametrize(
    "depth", [np.array([[0, 1500]], np.uint16), np.array([[np.nan, 1.5]], "f4")]
)
def test_compressed_depth(depth):
    depth = np.tile(depth, (4, 2))
    assert depth_from_compressed(compressed_depth(depth)) == pytest.approx(
        depth, abs=1e-3, nan_ok=True
    )


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (Camera(640, 480, 1.0, 1.0, 0.0, 0.0), "focal length in K is 1 "),
        (
            Camera(480, 640, 500.0, 500.0, 240.0, 320.0),
            "is for 480x640, but the frames are 640x480",
        ),
    ],
)
def test_a_calibration_that_cannot_be_right_is_named_once_and_not_used(
    tracker, caplog, camera, cause
):
    (expected,) = tracker.estimate(ONE)
    for _ in range(2):
        assert tracker.estimate(ONE, camera)[0].position == pytest.approx(expected.position)
    assert cause in tracker.doubts[0] and caplog.text.count(cause) == 1


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_angles_are_against_the_upright_camera(tracker, rotation):
    upright = with_heads((120, 170, 130, 15), size=(480, 480))
    turned = np.rot90(upright, rotation // 90)
    (head,) = HeadTracker(backend="cpu", rotation=rotation).estimate(turned)
    assert head.angles == pytest.approx(tracker.estimate(upright)[0].angles, abs=0.5)


def test_with_room_for_one_the_tracked_head_stays():
    tracker, seen = HeadTracker(backend="cpu", max_faces=1, detection_interval=0), set()
    for number in range(90):
        sway = 8 * np.sin(number / 5)
        (head,) = tracker.update(
            with_heads((180, 240, 120 + sway), (460, 240, 120 - sway)), number / 30
        )
        seen.add((head.id, head.box[0] < 320))
    assert len(seen) == 1


@pytest.mark.parametrize("scene", ["a glint", "a near object", "a dark cabin", "all three"])
def test_16_bit_infrared_of_any_range(tracker, scene):
    gray = cv2.cvtColor(ONE, cv2.COLOR_BGR2GRAY)
    levels = gray.astype(np.uint16) * 4
    if scene in ("a dark cabin", "all three"):
        levels[gray == 150] = 20
    if scene in ("a near object", "all three"):
        levels[340:] = 14_000
    if scene in ("a glint", "all three"):
        levels[40:120, 500:600] = levels[228:231, 296:299] = 65_535
    (head,), (expected,) = tracker.estimate(levels), tracker.estimate(gray)
    assert degrees_between(head.orientation, expected.orientation) < 4
    assert len(tracker.update(levels, 0.0)) == 1


def test_a_lost_track_does_not_take_hold_of_what_passes_by(tracker):
    """After the cut, the model shuttle in the portrait sways through a lost head's place."""
    for number in range(120):
        faces = 2 if number < 60 else 1
        heads = tracker.update(portrait.scene(400, 224, faces, number / 60), number / 120)
        assert len(heads) == faces
