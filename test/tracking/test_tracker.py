"""Video, through the shipped weights."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Camera, HeadPoseError, HeadTracker, Rectangle, Transform
from headpose_ros.detection import per_head
from headpose_ros.imaging.frame import as_frame
from headpose_ros.imaging.view import Scene
from headpose_ros.inference.model import bundled_model
from test.support.pictures import clip, degrees_between, seen_through, with_heads
from training import portrait

ONE, NOBODY = with_heads((320, 240, 140)), with_heads()


def track(tracker, images, rate=30.0, start=0.0):
    return [tracker.update(image, start + index / rate) for index, image in enumerate(images)]


def ids(frames):
    return [[head.id for head in heads] for heads in frames]


def test_the_detector_runs_on_a_schedule(tracker, monkeypatch):
    calls, detect = [], tracker.search.detector.detect
    monkeypatch.setattr(
        tracker.search.detector, "detect", lambda *a, **k: calls.append(1) or detect(*a, **k)
    )
    frames = track(tracker, (with_heads((200 + 4 * n, 240, 140)) for n in range(60)))
    assert ids(frames) == [[1]] * 60
    assert len(calls) <= 10


@pytest.mark.parametrize("rate", [5, 12.5, 15, 20, 30, 60])
def test_a_new_face_appears_within_a_quarter_of_a_second(tracker, rate):
    for wait in range(1, 8):
        tracker.reset()
        frames = track(tracker, [NOBODY] * wait + [ONE] * (int(rate / 4) + 1), rate)
        assert frames[wait - 1 + max(int(rate / 4), 1)]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("light", [1.0, 0.15])
def test_a_newcomer_beside_a_still_person_is_found_wherever_the_change_is(rotation, light):
    tracker = HeadTracker(backend="cpu", rotation=rotation, min_face_size=0.06)
    for newcomer in ((60, 60, 44), (560, 400, 100), (420, 250, 70), (130, 260, 240)):
        tracker.reset()
        pictures = with_heads((330, 240, 120)), with_heads(newcomer, (330, 240, 120))
        before, after = (np.rot90((p * light).astype(np.uint8), rotation // 90) for p in pictures)
        assert [len(heads) for heads in track(tracker, [before] * 8 + [after] * 7)[7::7]] == [1, 2]


def test_a_scene_that_does_not_change_is_hardly_searched(tracker, monkeypatch):
    calls, detect = [], tracker.search.detector.detect
    monkeypatch.setattr(
        tracker.search.detector, "detect", lambda *a, **k: calls.append(1) or detect(*a, **k)
    )
    noise = np.random.default_rng(0).integers(0, 9, (7, *ONE.shape), np.uint8)
    assert ids(track(tracker, (cv2.add(ONE, noise[n % 7]) for n in range(90)))) == [[1]] * 90
    assert len(calls) == 2


def test_someone_who_leaves_is_gone_at_once_and_returns_as_someone_new(tracker):
    frames = ids(track(tracker, [ONE] * 5 + [NOBODY] * 40 + [ONE] * 10))
    assert frames[:45] == [[1]] * 5 + [[]] * 40 and frames[-1] == [2]


@pytest.mark.parametrize("source", ["portrait", "still"])
def test_no_pose_sticks_to_the_back_of_a_head(tracker, source):
    """The face turns into hair over a fifth of a second."""
    if source == "portrait":
        face, hair = with_heads((320, 240, 200)), portrait.load()[22:62, 190:262]
    else:
        face = next(clip(source))[1]
        hair = face[75:175, 110:260]
    x0, y0, x1, y1 = map(int, tracker.estimate(face)[0].box)
    back, oval = face.copy(), np.zeros(face.shape[:2], np.uint8)
    back[y0:y1, x0:x1] = cv2.resize(np.vstack([hair, hair[::-1]]), (x1 - x0, y1 - y0))
    cv2.ellipse(
        oval, ((x0 + x1) // 2, (y0 + y1) // 2), ((x1 - x0) // 2, (y1 - y0) // 2), 0, 0, 360, 1, -1
    )
    back = np.where(oval[..., None], back, face)
    turning = [cv2.addWeighted(face, 1 - share, back, share, 0) for share in np.linspace(0, 1, 7)]
    frames = track(tracker, [face] * 3 + turning + [back] * 30)
    assert frames[0] and not any(frames[10 + 8 :])


def test_two_thousand_passers_by_leave_nothing_behind():
    tracker = HeadTracker(backend="cpu", eyes=False, lost_seconds=0.5)
    frame, camera = as_frame(ONE), Camera.from_fov(640, 480)
    (sighting,) = tracker.search.find(Scene(frame, camera), tracker.settings, [])
    # The networks' answers are replayed, or this would take a minute.
    tracker.search.find = tracker._routine_search.find = lambda *_: [sighting] if number % 2 else []
    tracker._frame_size = frame.width, frame.height
    tracker.pose.settle = lambda *_: []
    for number in range(4000):
        heads = tracker.update(frame, number * 0.6, camera)
    assert heads[0].id == 2000 and len(tracker._roster.tracks) == 1


def test_two_people_cross_and_keep_their_ids(tracker):
    # The far one is behind the near one for over half a second.
    frames = track(
        tracker, (with_heads((470 - 3 * n, 235, 85), (170 + 3 * n, 240, 130)) for n in range(100))
    )
    assert ids(frames)[0] == ids(frames)[-1] == [1, 2]
    assert ids(frames).count([1]) >= 15 and all(found in ([1], [1, 2]) for found in ids(frames))
    near, far = frames[-1]
    assert near.box[0] > 380 and far.box[2] < 240


def test_the_primary_head_does_not_flip_between_equals(tracker):
    wobble = [with_heads((200, 240, 120 + 4 * (-1) ** n), (440, 240, 120)) for n in range(20)]
    tracker.configure(smoothing=0)
    frames = ids(
        track(
            tracker,
            wobble + [with_heads((200, 240, 120), (440, 240, 120 + 4 * n)) for n in range(15)],
        )
    )
    assert frames[:20] == [[1, 2]] * 20 and frames[-1] == [2, 1]


def test_a_fast_nod_keeps_its_amplitude_with_smoothing_off():
    tracker, camera = HeadTracker(backend="cpu", smoothing=0), Camera.from_fov(320, 240, 50)
    nods = 8 * np.sin(2 * np.pi * 5 * np.arange(40) / 40)
    images = {
        nod: seen_through(camera, Rotation.from_euler("x", nod, degrees=True)) for nod in nods[:8]
    }
    pitches = [tracker.update(images[nods[n % 8]], n / 40, camera)[0].angles[1] for n in range(40)]
    assert abs(np.polyfit(nods, pitches, 1)[0]) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize(
    "stamps", [[0.0] * 6, [5.0, 5.0, 5.1, 5.1, 5.1, 5.2], [9.0, 9.1, 9.2, 1.0, 1.1, 1.2]]
)
def test_odd_stamps_freeze_nothing(tracker, stamps):
    for number, stamp in enumerate(stamps):
        (head,) = tracker.update(with_heads((200 + 30 * number, 240, 140)), stamp)
        assert (head.box[0] + head.box[2]) / 2 == pytest.approx(200 + 30 * number, abs=8)
        assert np.isfinite(head.covariance).all() and np.isfinite(head.position).all()
    assert head.id == (2 if stamps[-1] < stamps[0] else 1)


def test_confidence_means_the_same_on_the_first_frame_and_later(tracker):
    doubtful = cv2.GaussianBlur(with_heads((320, 240, 44, 25)), (0, 0), 1.5)
    tracker.configure(min_confidence=0.3)
    for image in (ONE, doubtful):
        tracker.reset()
        confidences = np.array([heads[0].confidence for heads in track(tracker, [image] * 5)])
        assert np.ptp(np.log(confidences / (1 - confidences))) < 1


def test_a_further_per_head_network_is_one_class_and_one_line(monkeypatch):
    class Counter:
        role = "pose"

        @staticmethod
        def model_path(settings):
            return bundled_model("pose")

        def __init__(self, network):
            self.network = network

        def read(self, scene, sightings):
            return [round(scene.camera.project(*sighting.eye)[0], -2) for sighting in sightings]

    monkeypatch.setattr(per_head, "READERS", [*per_head.READERS, Counter])
    tracker = HeadTracker(backend="cpu")
    scene = Scene(as_frame(with_heads((200, 240, 140), (400, 240, 100))), Camera.from_fov(640, 480))
    found = tracker.search.find(scene, tracker.settings, [])
    read = per_head.with_readings(tracker._readers, scene, found)
    assert sorted(sighting.readings["pose"] for sighting in read) == [200, 400]
    assert not any(sighting.readings for sighting in found)


def test_a_stamp_that_is_not_a_number_is_refused(tracker):
    with pytest.raises(HeadPoseError, match="stamp is nan"):
        tracker.update(ONE, float("nan"))


def test_a_photo_leaves_the_tracks_alone(tracker):
    tracker.update(ONE, 0.0)
    tracker.estimate(with_heads((100, 100, 90), size=(300, 200)))
    assert ids([tracker.update(ONE, 0.03)]) == [[1]]


def test_a_panning_camera_makes_no_lag_in_a_fixed_frame():
    camera, pans = Camera.from_fov(480, 240, 80), [0, 0, 0, 14, 28, 14, -4, -22]
    errors = {}
    for fixed_frame in ("odom", ""):
        tracker = HeadTracker(backend="cpu", fixed_frame=fixed_frame, smoothing=10)
        in_odom, seen = [], set()
        for number, pan in enumerate(pans):
            turn = Rotation.from_euler("y", pan, degrees=True)
            frames = {"odom": Transform(rotation=tuple(turn.as_quat()))}
            (head,) = tracker.update(seen_through(camera, turn), number / 30, camera, frames=frames)
            in_odom.append((turn.inv() * Rotation.from_quat(head.orientation)).as_quat())
            seen.add(head.id)
        errors[fixed_frame] = max(degrees_between(in_odom[0], pose) for pose in in_odom), len(seen)
    assert errors["odom"][0] < 1 and errors["odom"][1] == 1
    assert errors[""][0] > 5 or errors[""][1] > 1


def test_straight_ahead_moves_the_classes(tracker):
    (head,) = tracker.estimate(ONE)
    for offset, expected in ((0, "front"), (45, "right_45"), (-45, "left_45"), (-85, "left_90")):
        tracker.configure(straight_ahead=[head.angles[0] + offset, 0, 0])
        assert tracker.estimate(ONE)[0].attention == expected


@pytest.mark.parametrize("mount", [("x", 30), ("y", 35), ("y", -35)])
def test_a_screen_is_judged_by_geometry_however_the_camera_is_turned(tracker, mount):
    camera, turn = Camera.from_fov(800, 640, 100), Rotation.from_euler(*mount, degrees=True)
    (head,) = tracker.estimate(seen_through(camera, Rotation.identity()), camera)
    faced = head.position + Rotation.from_quat(head.orientation).apply([0.5, 0, 0])
    screens = [
        Rectangle(name, tuple(np.add(faced, (dx, 0, 0))), (0.3, 0.2), frame="room")
        for name, dx in (("other", 0.45), ("screen", 0))
    ]
    tracker.configure(targets=tuple(screens))
    image, frames = seen_through(camera, turn), {"room": Transform(rotation=tuple(turn.as_quat()))}
    assert tracker.estimate(image, camera, frames=frames)[0].target == "screen"
    assert tracker.estimate(image, camera)[0].target == "camera"


def clip_heads(name, **settings):
    tracker = HeadTracker(backend="cpu", **settings)
    return [tracker.update(image, stamp) for stamp, image in clip(name)]


@pytest.mark.parametrize(
    ("name", "people"), [("nobody", 0), ("still", 1), ("two-people", 2), ("walking", 3)]
)
def test_clips_hold_their_people_and_nobody_else(name, people):
    assert all(sorted(found) == list(range(1, people + 1)) for found in ids(clip_heads(name)))


def test_the_turning_clip_is_one_person_who_turns_past_45_degrees_each_way():
    frames = clip_heads("turning")
    heads = [found[0] for found in frames if found]
    assert len(heads) > 0.95 * len(frames) and {head.id for found in frames for head in found} == {
        1
    }
    assert {head.attention for head in heads} >= {"front", "left_45", "right_45"}
    sight_yaws = [head.angles[0] + np.degrees(np.arctan2(*head.position[::2])) for head in heads]
    assert min(sight_yaws) < -45 and max(sight_yaws) > 45


@pytest.mark.parametrize(("smoothing", "degrees"), [(1, 0.15), (0, 0.45)])
def test_a_still_person_is_still(smoothing, degrees):
    heads = [found[0] for found in clip_heads("still", smoothing=smoothing)]
    pairs = list(zip(heads, heads[1:]))
    assert np.median([degrees_between(a.orientation, b.orientation) for a, b in pairs]) < degrees
    assert np.median([np.linalg.norm(a.position - b.position) for a, b in pairs]) < 0.002
