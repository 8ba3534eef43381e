"""Eyes through the tracker, on a rendered clip; and the gaze's smoothing on its own."""

import math

import numpy as np
import pytest

from headpose_ros import AttentionMonitor, Head, HeadTracker, taught_direction
from headpose_ros.detection.eyes import Eyes
from headpose_ros.geometry import rotations
from headpose_ros.geometry.shapes import angles_of, direction_of
from headpose_ros.tracking.smoothing import GazeSmoother
from test.events.heads import times
from test.tracking.filmed import filmed, followed

RATE = 15


def during(heads, start, end):
    return heads[math.ceil(start * RATE) : math.ceil(end * RATE)]


@pytest.fixture(scope="module")
def heads():
    """With a zone taught from the look aside, and one from the look ahead."""
    untaught = [head for (head,), _ in followed(HeadTracker(backend="cpu"), "glances")]
    zones = (
        taught_direction("ahead", during(untaught, 0, 0.9)),
        taught_direction("aside", during(untaught, 1.1, 1.9)),
    )
    tracker = HeadTracker(backend="cpu", targets=zones, target_hold=0)
    return [head for (head,), _ in followed(tracker, "glances")]


def test_the_gaze_and_the_target_follow_the_eyes_while_the_head_is_still(heads):
    (before,), aside = during(heads, 0.9, 0.99), during(heads, 1.05, 2)
    for head in aside:
        assert head.gaze_angles[0] - before.gaze_angles[0] == pytest.approx(32, abs=12)
        assert abs(head.angles[0] - before.angles[0]) < 8 and head.target == "aside"
        assert np.linalg.norm(head.gaze) == pytest.approx(1) and 0 < head.gaze_deviation < 0.4


def test_a_blink_hides_the_gaze_and_leaves_the_target(heads):
    assert all(head.eyes_shut and head.gaze is None for head in during(heads, 3, 3.14))
    assert {head.target for head in during(heads, 2.2, 3.9)} == {"ahead"}


def test_the_clips_events(heads):
    monitor = AttentionMonitor(attend_to=["ahead"])
    events = [e for n, head in enumerate(heads) for e in monitor.update(n / RATE, [head])]
    events = [event for event in events + monitor.finish() if event.end is not None]
    aside = [event for event in events if event.target == "aside"]
    assert times(aside, "glance").ravel() == pytest.approx([1, 2], abs=0.15)
    assert times(events, "eyes_closed").ravel() == pytest.approx([4, 5.6], abs=0.15)
    assert times(events, "nod").ravel() == pytest.approx([6.4, 7.4], abs=0.2)


def test_without_eyes_the_target_follows_the_head():
    camera, frames = filmed("glances")
    image, _ = frames[int(1.5 * RATE)]
    (by_eyes,) = HeadTracker(backend="cpu").estimate(image, camera)
    (by_head,) = HeadTracker(backend="cpu", eyes=False).estimate(image, camera)
    assert (by_eyes.target, by_head.target) == ("away", "camera")
    assert by_head.gaze is by_head.eyes_open is by_head.gaze_deviation is None


def test_eyes_are_unseen_from_behind(tracker):
    frames = followed(tracker, "full-turn")
    hidden = [head for heads, (true,) in frames for head in heads if true["facing"] > 120]
    assert hidden and all(head.gaze is head.eyes_open is None for head in hidden)


def test_the_gaze_survives_being_stored(heads):
    assert Head.from_dict(heads[0].as_dict()).gaze_angles == heads[0].gaze_angles


def smoothed(yaws, rate):
    smoother = GazeSmoother()
    for number, yaw in enumerate(yaws):
        smoother.update(Eyes(direction_of(yaw, 0), 0.1, 1.0), rotations.FRONTAL, number / rate, 1.0)
        yield angles_of(smoother.eyes.gaze)[0]


@pytest.mark.parametrize("rate", [10, 30, 60])
@pytest.mark.parametrize("degrees", [5, 7, 10, 40])
def test_a_saccade_is_followed_within_two_frames(rate, degrees):
    *_, second = smoothed([0] * 5 + [degrees] * 2, rate)
    assert second == pytest.approx(degrees, abs=2)


def test_a_fixation_is_steadied():
    yaws = np.random.default_rng(0).normal(0, 1, 300)
    assert np.std(np.diff(list(smoothed(yaws, 30)))) < 0.35 * np.std(np.diff(yaws))


@pytest.mark.parametrize("eyes", [None, Eyes(direction_of(0, 30), 0.1, 0.1)])
@pytest.mark.parametrize(
    ("seconds", "turn", "holds"), [(0.3, 0, True), (0.7, 0, False), (0.3, 0.5, False)]
)
def test_the_last_look_counts_for_a_blink_unless_the_head_turns(eyes, seconds, turn, holds):
    smoother, look = GazeSmoother(), Eyes(direction_of(20, 0), 0.1, 1.0)
    smoother.update(look, rotations.FRONTAL, 0.0, 1.0)
    smoother.update(eyes, rotations.turned(rotations.FRONTAL, (0, turn, 0)), seconds, 1.0)
    assert smoother.look == (look if holds else None)
