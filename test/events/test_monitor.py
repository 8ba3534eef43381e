"""The rules of docs/events.md, at every frame rate."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest

from headpose_ros import AttentionMonitor, HeadPoseError, Sphere
from test.events.heads import RATES, frames_of, head, times, watch

SHUT, UNSEEN = head(eyes_open=0.1), head(eyes_open=None)
at_every_rate = pytest.mark.parametrize("rate", RATES)


def near(spans, rate):
    return pytest.approx(np.reshape(spans, (-1, 2)), abs=1.01 / rate)


def glances(events):
    return [event.target for event in events if event.kind == "glance"]


@at_every_rate
def test_a_visit(rate):
    spans = [(1, None), (1, "away"), (2, "camera"), (4, "away"), (2, "camera"), (2, None)]
    events, states = watch(spans, rate)
    assert times(events, "present") == near([1, 10], rate)
    assert times(events, "glance") == near([2, 4, 8, 10], rate)
    assert times(events, "engaged") == near([2, 4, 8, 10], rate)
    assert times(events, "distracted") == near([4, 8], rate)
    assert states == ["absent", "present", "engaged", "distracted", "present", "engaged", "absent"]


@at_every_rate
def test_a_glance_is_longer_than_a_flicker_and_outlasts_a_blink(rate):
    spans = [(1, "road"), (0.1, "lamp"), (1, "road"), (0.3, SHUT), (1, "road"), (0.3, "h2")]
    events, _ = watch([*spans, (1, "away")], rate)
    assert glances(events) == ["road", "h2"]
    assert times(events, "glance") == near([0, 3.4, 3.4, 3.7], rate)


@at_every_rate
def test_a_change_behind_a_blink_is_dated_to_its_middle(rate):
    events, _ = watch([(1, "road"), (0.4, SHUT), (1, "mirror")], rate)
    assert times(events, "glance") == near([0, 1.2, 1.2, 2.4], rate)


def test_glances_go_by_the_frames_own_target_and_not_the_held_one():
    events, _ = watch([(1, "road"), (0.2, head("road", target_now="mirror")), (1, "road")])
    assert glances(events) == ["road", "mirror", "road"]


@at_every_rate
@pytest.mark.parametrize(("seconds", "expected"), [(2.8, []), (3.2, [2, 5.2])])
def test_a_long_distraction(rate, seconds, expected):
    events, _ = watch([(2, "road"), (seconds, "phone"), (2, "road")], rate, attend_to=["road"])
    assert times(events, "distracted") == near(expected, rate)


@at_every_rate
@pytest.mark.parametrize(
    ("off", "on", "expected"), [(1.8, 1.0, [3, 18.8]), (1.8, 2.2, []), (0.5, 1.5, [])]
)
def test_short_looks_away_add_up_until_a_long_look_back(rate, off, on, expected):
    count = 6 if expected else 25
    spans = [(3, "road"), *[(off, "phone"), (on, "road")] * count, (3, "road")]
    events, _ = watch(spans, rate, attend_to=["road"])
    assert times(events, "distracted") == near(expected, rate)


def test_a_passer_by_is_only_distracted_if_attend_to_is_set():
    assert watch([(5, "away")])[1] == ["present"]
    assert watch([(5, "away")], attend_to=["road"])[1] == ["present", "distracted"]


def test_a_target_around_the_camera_counts_as_attending():
    robot, lamp = Sphere("robot", (0, 0, 0), 0.2), Sphere("lamp", (1, 0, 0), 0.2)
    assert watch([(2, "robot")], targets=(robot, lamp))[1][-1] == "engaged"
    assert watch([(2, "lamp")], targets=(robot, lamp))[1][-1] == "present"


@at_every_rate
def test_shut_eyes_count_from_closed_seconds_and_outrank_engagement(rate):
    spans = [(2, "camera"), (0.8, SHUT), (1.2, "camera"), (1.5, SHUT), (1, "camera")]
    events, states = watch(spans, rate)
    assert times(events, "eyes_closed") == near([4, 5.5], rate)
    assert states == ["present", "engaged", "eyes_closed", "engaged"]


def test_a_sleeper_who_faces_the_camera_does_not_become_engaged():
    assert watch([(5, SHUT)])[1] == ["present", "eyes_closed"]


@at_every_rate
def test_eyes_that_stay_unseen_are_remarked(rate):
    spans = [(4, UNSEEN), (1, "camera"), (6, UNSEEN), (1, "camera")]
    assert times(watch(spans, rate)[0], "eyes_unseen") == near([5, 11], rate)


def test_eyes_that_nobody_could_read_are_no_news():
    from_behind = head("away", eyes_open=None, turned_away=True)
    assert not times(watch([(6, from_behind)])[0], "eyes_unseen").size
    assert not times(watch([(6, UNSEEN)], eyes=False)[0], "eyes_unseen").size


@at_every_rate
def test_presence_bridges_a_second_and_no_more(rate):
    spans = [(2, "camera"), (0.7, None), (1.3, "camera"), (1.5, None), (0.5, "camera")]
    events, states = watch(spans, rate)
    assert times(events, "present") == near([0, 4, 5.5, 6], rate)
    assert states == ["present", "engaged", "absent", "engaged", "absent", "present"]


def test_a_lost_camera_ends_everything_at_the_last_frame():
    monitor = AttentionMonitor()
    for stamp, heads in frames_of([(2, "camera")], 10):
        monitor.update(stamp, heads)
    ended = monitor.update(9.0, None)
    assert {(e.kind, e.end) for e in ended} == {(k, 1.9) for k in ("present", "glance", "engaged")}
    assert monitor.state == "no_camera" and monitor.update(10.0, None) == []


def presences(stamps):
    monitor = AttentionMonitor()
    events = [event for stamp in stamps for event in monitor.update(stamp, [head()])]
    return times([e for e in events + monitor.finish() if e.end is not None], "present").tolist()


def test_a_time_lapse_is_one_presence_but_a_stall_is_not():
    assert presences([0, 3, 6, 9.1, 12]) == [[0, 12]]
    assert presences([0, 0.1, 0.2, 5, 5.1]) == [[0, 0.2], [5, 5.1]]


def test_a_late_frame_is_dropped_and_a_restart_ends_events():
    assert presences([5, 5.1, 5.05, 5.2]) == [[5, 5.2]]
    assert presences([5, 5.1, 0, 0.1]) == [[5, 5.1], [0, 0.1]]


def test_the_state_is_the_primary_persons():
    for primary, expected in (("nearest", "present"), ("engaged", "engaged")):
        monitor = AttentionMonitor(primary=primary)
        for number in range(20):
            monitor.update(number / 10, [head("away"), head(number=2)])
        assert (monitor.state, monitor.state_of(2)) == (expected, "engaged")


def gestures(angle, degrees, hertz, cycles, rate):
    phases = 2 * np.pi * np.clip((np.arange(4 * rate) / rate - 1) * hertz, 0, cycles)
    wave = (1 - np.cos(phases)) / 2 if angle == "pitch" else np.sin(phases) / 2
    events, _ = watch([(1 / rate, head(**{angle: degrees * share})) for share in wave], rate)
    return [event for event in events if event.kind in ("nod", "shake")]


@at_every_rate
@pytest.mark.parametrize(("angle", "kind"), [("pitch", "nod"), ("yaw", "shake")])
def test_nods_and_shakes(rate, angle, kind):
    (event,) = gestures(angle, degrees=16, hertz=2, cycles=2, rate=rate)
    assert event.kind == kind and (event.start, event.end) == pytest.approx((1, 2), abs=0.2)
    assert not gestures(angle, degrees=3, hertz=2, cycles=2, rate=rate)
    assert not gestures(angle, degrees=30, hertz=0.4, cycles=1, rate=rate)


@at_every_rate
@pytest.mark.parametrize(
    "keys",
    [([1, 1.2, 1.8, 2], [0, 20, 20, 0]), ([1, 1.2, 1.33, 1.53], [0, 10, 10, 20])],
    ids=["a look down and back", "a dip in two steps"],
)
def test_what_is_no_nod(rate, keys):
    pitches = np.interp(np.arange(3 * rate) / rate, *keys)
    events, _ = watch([(1 / rate, head(pitch=pitch)) for pitch in pitches], rate)
    assert not times(events, "nod").size


@pytest.mark.parametrize("seed", range(10))
def test_every_event_is_given_once_open_and_once_ended(seed):
    chance, monitor = random.Random(seed), AttentionMonitor(attend_to=["camera"])
    choices = ["camera", "camera", "away", "lamp", SHUT, UNSEEN, None, head(pitch=15)]
    spans = [(chance.choice([0.05, 0.2, 0.6, 1.5, 3.5]), chance.choice(choices)) for _ in range(80)]
    events = []
    for stamp, heads in frames_of(spans, chance.choice(RATES)):
        news = monitor.update(stamp, heads)
        assert all(event.start <= (event.end or stamp) <= stamp for event in news)
        events += news
    opened, last_end = {}, Counter()
    for event in events + monitor.finish():
        if event.end is None:
            assert event.kind not in opened
            assert event.start >= last_end[event.kind] or event.kind == "nod"
            opened[event.kind] = event.start
        else:
            assert opened.pop(event.kind) == event.start
            last_end[event.kind] = event.end
    assert not opened and len(last_end) >= 4


def test_memory_is_bounded_by_those_in_view():
    monitor, sizes = AttentionMonitor(attend_to=["camera"]), []
    staying, passing = [head("camera"), head("away")], head()
    for number in range(10_000):
        passing.id = number + 2
        monitor.update(number / 4, [staying[number // 2 % 2], passing])
        if number % 2000 == 1999:
            sizes.append(len(pickle.dumps(monitor)))
    assert max(sizes) < 1.05 * sizes[0]


def test_bad_input_is_refused():
    with pytest.raises(HeadPoseError, match="Did you mean 'attend_to'"):
        AttentionMonitor(attend="road")
    with pytest.raises(HeadPoseError, match="stamp is nan"):
        AttentionMonitor().update(float("nan"), [])
