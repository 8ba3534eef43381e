"""Who keeps an id, who gets a new one, and who is reported at all."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import (
    AttentionMonitor,
    Camera,
    Direction,
    HeadPoseError,
    HeadTracker,
    Sphere,
    Transform,
)
from test.support.pictures import seen_through, with_heads
from test.tracking.filmed import filmed, in_turn
from training import portrait

RATE = 15


def track(tracker, images):
    return [tracker.update(image, number / RATE) for number, image in enumerate(images)]


def ids(frames):
    return in_turn([sorted(head.id for head in heads) for heads in frames])


def middle(head):
    return (head.box[0] + head.box[2]) / 2


@pytest.mark.parametrize(("seconds", "returns_as"), [(1.5, 2), (2.3, 2), (4, 3)])
def test_someone_behind_another_keeps_their_id_for_three_seconds(seconds, returns_as):
    def pair(x):
        return with_heads((320, 240, 90), (x, 240, 140))

    coming, going = map(pair, range(120, 320, 20)), map(pair, range(320, 560, 20))
    images = [*coming, *[pair(320)] * round(seconds * RATE), *going]
    frames = track(HeadTracker(backend="cpu", eyes=False, lost_seconds=0.3), images)
    assert ids(frames) == [[1, 2], [1], [1, returns_as]]
    assert all(heads[0].id == 1 and np.ptp(heads[0].box[1::2]) > 120 for heads in frames)


def test_a_hidden_id_does_not_pass_to_a_head_of_the_same_size_in_front():
    places = [*range(170, 320, 15), *[320] * 4]
    images = [with_heads((x, 240, 120), (320 + n % 2 * 6, 240, 120)) for n, x in enumerate(places)]
    frames = track(HeadTracker(backend="cpu", eyes=False), images)
    (in_front,) = (head.id for head in frames[0] if middle(head) > 300)
    assert ids(frames) == [[1, 2], [in_front]]


@pytest.mark.parametrize(("remember_seconds", "returns_as"), [(10, 1), (2, 2)])
def test_an_id_outlives_the_cameras_looking_away(remember_seconds, returns_as):
    tracker = HeadTracker(backend="cpu", fixed_frame="odom", remember_seconds=remember_seconds)
    camera, frames, photo = Camera.from_fov(320, 240, 50), [], with_heads((320, 240, 140))
    pans = [0, 0, *range(0, 60, 10), *[60] * 3 * RATE, *range(60, 0, -10), *[0] * 6]
    turns = {pan: Rotation.from_euler("y", pan, degrees=True) for pan in pans}
    images = {pan: seen_through(camera, turn, photo, (320, 240)) for pan, turn in turns.items()}
    for number, pan in enumerate(pans):
        odom = Transform(rotation=tuple(turns[pan].as_quat()))
        frames.append(tracker.update(images[pan], number / RATE, camera, frames={"odom": odom}))
    assert ids(frames) == [[1], [], [returns_as]]


def test_a_cut_to_someone_else_in_the_same_place_gives_a_new_id(tracker):
    shots = [filmed(name)[1][0][0] for name in ("still", "full-turn", "profiles")]
    assert ids(track(tracker, [shot for shot in shots for _ in range(4)])) == [[1], [2], [3]]


@pytest.mark.parametrize("size", [(320, 240), (400, 224)])
@pytest.mark.parametrize(("before", "after"), [(2, 1), (1, 2), (2, 0)])
def test_no_head_is_left_over_from_before_a_cut(tracker, size, before, after):
    wall = np.full((size[1], size[0], 3), 120, np.uint8)
    for phase in (0.0, 0.2, 0.45, 0.8):
        tracker.reset()
        new = portrait.scene(*size, after, phase) if after else wall
        frames = track(tracker, [portrait.scene(*size, before, 0.97)] * 2 + [new] * 5)
        counts = [len(heads) for heads in frames]
        assert counts[1] == before and max(counts[2:]) == counts[-1] == after


def test_a_sudden_move_before_a_bare_wall_is_no_cut(tracker):
    images = [with_heads((300, 240, 140))] * 4 + [with_heads((345, 250, 140, 25))] * 2
    assert ids(track(tracker, images)) == [[1]]


def test_a_light_that_is_switched_on_is_no_cut(tracker):
    lit = filmed("still")[1][0][0]
    dim = cv2.convertScaleAbs(lit, alpha=0.3)
    assert ids(track(tracker, [dim] * 4 + [lit] * 4)) == [[1]]


def test_a_time_lapse_has_one_id_and_one_presence():
    tracker, monitor, events = HeadTracker(backend="cpu", lost_seconds=3), AttentionMonitor(), []
    for number, x in enumerate([200, 420, 400, 150, 160, 320]):
        (head,) = tracker.update(with_heads((x, 240, 200)), 3.0 * number)
        assert head.id == 1 and middle(head) == pytest.approx(x, abs=15)
        events += monitor.update(3.0 * number, [head])
    presences = [(e.start, e.end) for e in events + monitor.finish() if e.kind == "present"]
    assert presences == [(0, None), (0, 15)]


@pytest.mark.parametrize("max_faces", [1, 100])
def test_the_passenger_never_becomes_the_driver(max_faces):
    tracker = HeadTracker(backend="cpu", region=(0.5, 0, 1, 1), max_faces=max_faces)
    passenger, driver = (220, 240, 170), (470, 240, 120)
    both, covered = with_heads(passenger, driver), with_heads(passenger)
    frames = track(tracker, [both] * 5 + [covered] * 8 + [both] * 5)
    assert ids(frames) == [[1], [], [1]]
    assert all(middle(head) > 400 for heads in frames for head in heads)
    assert [middle(head) > 400 for head in tracker.estimate(both)] == [True]


def test_heads_past_max_distance_are_ignored(tracker):
    image = with_heads((200, 240, 160), (470, 240, 80))
    near, far = (np.linalg.norm(head.position) for head in tracker.estimate(image))
    tracker.configure(max_distance=(near + far) / 2)
    assert [middle(head) < 320 for head in tracker.update(image, 0.0)] == [True]


def test_someone_engaged_can_come_before_someone_nearer():
    camera = Camera.from_fov(640, 480)
    image = with_heads((470, 240, 90))
    image[:, :320] = cv2.resize(filmed("talking")[1][0][0][70:190, :80], (320, 480))
    for primary, expected in (("nearest", [True]), ("engaged", [True, False])):
        tracker = HeadTracker(backend="cpu", primary=primary, eyes=False, gaze_deviation=12)
        frames = [tracker.update(image, number / 10, camera) for number in range(15)]
        assert in_turn([middle(first) < 320 for first, _ in frames]) == expected


def test_two_who_face_each_other_are_each_others_targets(tracker):
    camera, frames = filmed("talking")
    for image, frame in frames:
        heads = tracker.update(image, frame["stamp"], camera)
    assert {head.id: head.target for head in heads} == {1: "h2", 2: "h1"}


def test_no_target_shares_a_name_with_a_person():
    with pytest.raises(HeadPoseError, match="how a person is named"):
        Direction("h2", (0, 0), (5, 5))
    # Release 0.1.0 allowed such a name, so it is the person who gives way.
    tracker = HeadTracker(backend="cpu", targets=(Sphere("h2", (1, 0, 0), 0.1),))
    heads = tracker.update(with_heads((200, 240, 140), (440, 240, 120)), 0.0)
    assert [head.id for head in heads] == [1, 3] and "Rename it" in tracker.doubts[0]
