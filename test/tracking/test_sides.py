"""Heads from every side, on the rendered clips, against their truth."""

import math

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import HeadTracker
from test.support.paths import RELEASED
from test.support.pictures import clip, degrees_between, with_heads
from test.tracking.filmed import filmed, followed, in_turn


def from_behind():
    """The camera, and the picture and truth of the full turn at 150 degrees."""
    camera, frames = filmed("full-turn")
    image, frame = next(pair for pair in frames if pair[1]["heads"][0]["facing"] > 148)
    return camera, image, frame["heads"][0]


@pytest.fixture(scope="module")
def full_turn():
    frames = followed(HeadTracker(backend="cpu"), "full-turn")
    assert [[head.id for head in heads] for heads, _ in frames] == [[1]] * len(frames)
    return [(head, true) for (head,), (true,) in frames]


def test_a_full_turn_is_read_all_the_way_round(full_turn):
    errors = [degrees_between(head.orientation, true["orientation"]) for head, true in full_turn]
    assert np.mean(errors) < 9 and max(errors) < 45
    assert in_turn([head.attention for head, _ in full_turn]) == [
        *("front", "left_45", "left_90", "back", "right_90", "right_45", "front")
    ]
    assert all(head.turned_away == (head.attention == "back") for head, _ in full_turn)


def test_the_pose_does_not_jump_between_the_networks(full_turn):
    found = Rotation.from_quat([head.orientation for head, _ in full_turn])
    truth = Rotation.from_quat([true["orientation"] for _, true in full_turn])
    residues = (found * truth.inv()).as_rotvec(degrees=True)
    misses = [head.position - true["position"] for head, true in full_turn]
    # Further round, the head network is alone.
    both = [true["facing"] < 140 for _, true in full_turn[1:]]
    assert np.linalg.norm(np.diff(residues, axis=0), axis=1)[both].max() < 15
    assert np.linalg.norm(np.diff(misses, axis=0), axis=1)[both].max() < 0.03


def test_depth_to_the_back_of_the_head_places_the_hidden_eyes(tracker):
    camera, image, true = from_behind()
    # The skull reaches 17 cm behind the eyes.
    depth = np.full(image.shape[:2], true["position"][2] - 0.17, np.float32)
    (head,) = tracker.estimate(image, camera, depth=depth)
    assert head.position == pytest.approx(true["position"], abs=0.05)


def test_someone_who_enters_backwards_is_found(tracker):
    camera, image, true = from_behind()
    (head,) = tracker.update(image, 0.0, camera)
    assert head.attention == "back" and head.target == "away"
    assert degrees_between(head.orientation, true["orientation"]) < 25


def test_both_profiles_and_up_and_down(tracker):
    frames = followed(tracker, "profiles")
    assert {head.id for (head,), _ in frames} == {1}
    assert in_turn([head.attention for (head,), _ in frames]) == [
        *("front", "left_45", "left_90", "left_45", "front", "right_45", "right_90", "right_45"),
        *("front", "down", "front", "up", "front"),
    ]
    errors = [degrees_between(head.orientation, true["orientation"]) for (head,), (true,) in frames]
    assert np.mean(errors) < 8


def test_a_still_face_is_steady_and_is_followed_without_the_head_network(tracker, monkeypatch):
    camera, ((first, _), *rest) = filmed("still")
    tracker.configure(detection_interval=10)
    heads = tracker.update(first, 0.0, camera)
    monkeypatch.setattr(tracker.sides.head.network, "run", None)
    for image, frame in rest:
        heads += tracker.update(image, frame["stamp"], camera)
    assert len(heads) == 1 + len(rest)
    steps = [degrees_between(a.orientation, b.orientation) for a, b in zip(heads, heads[1:])]
    assert np.median(steps) < 0.15


def test_two_who_cross_keep_their_ids(tracker):
    frames = followed(tracker, "crossing")
    for heads, truth in frames:
        for head in heads:
            (true,) = (one for one in truth if one["id"] == head.id)
            assert math.dist(head.box[:2], true["box"][:2]) < 15
    assert [head.id for head in frames[-1][0]] == [1, 2]


@pytest.mark.parametrize("turned", [0, 2.5, 3, 4, 5])
def test_no_head_stays_behind_when_the_person_goes(tracker, turned):
    camera, frames = filmed("full-turn")
    for image, frame in frames[: int(turned * 15) + 1]:
        assert tracker.update(image, frame["stamp"], camera)
    # The person fills only the middle, so the sides make a room without them.
    room = np.hstack([image[:, :80], image[:, 79::-1], image[:, :239:-1], image[:, 240:]])
    after = [tracker.update(room, frame["stamp"] + n / 15, camera) for n in range(1, 16)]
    assert not any(after[4:])


def test_an_empty_room_stays_empty(tracker):
    assert not any(tracker.update(image, stamp) for stamp, image in clip("nobody"))


@pytest.mark.parametrize("max_faces", [1, 100])
def test_a_face_outranks_a_nearer_head_that_is_turned_away(max_faces):
    tracker = HeadTracker(backend="cpu", max_faces=max_faces)
    alone = with_heads()
    turned = next(im for im, frame in filmed("full-turn")[1] if frame["heads"][0]["facing"] > 140)
    alone[:, :320] = cv2.resize(turned[:, 80:240], (320, 480))
    both = np.hstack([alone[:, :320], with_heads((480, 240, 70))[:, 320:]])
    (back,) = tracker.update(alone, 0.0)
    for number in range(1, 10):
        heads = tracker.update(both, number / 15)
    assert back.turned_away and back.position[2] < heads[0].position[2]
    assert [(head.id, head.turned_away) for head in heads] == [(2, False), (1, True)][:max_faces]
    assert [head.turned_away for head in tracker.estimate(both)] == [False, True][:max_faces]


def test_faces_only_hides_the_back_and_keeps_the_id():
    frames = followed(HeadTracker(backend="cpu", faces_only=True), "full-turn")
    assert in_turn([[head.id for head in heads] for heads, _ in frames]) == [[1], [], [1]]
    assert not any(heads for heads, (true,) in frames if true["facing"] > 135)


def test_the_face_shows_or_not_whatever_counts_as_straight_ahead():
    camera, image, _ = from_behind()
    (head,) = HeadTracker(backend="cpu", straight_ahead=(180, 0, 0)).estimate(image, camera)
    assert head.turned_away and head.attention == "front"


def test_a_released_pose_model_hands_over_too():
    tracker = HeadTracker(backend="cpu", pose_model=RELEASED / "lwposr-fast.onnx")
    heads = [head for heads, _ in followed(tracker, "full-turn") for head in heads]
    assert {head.id for head in heads} == {1} and "back" in {head.attention for head in heads}
