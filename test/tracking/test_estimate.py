"""Single pictures, through the shipped weights."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Camera, HeadPoseError, HeadTracker
from headpose_ros.detection.search import Proposal
from headpose_ros.drawing.annotation import axis_pixels
from headpose_ros.geometry.rotations import IDENTITY
from headpose_ros.imaging.frame import as_frame
from headpose_ros.imaging.view import Scene, aim_at_box
from test.support.paths import data
from test.support.pictures import FRONTAL, degrees_between, seen_through, with_heads
from training import portrait

LENSES = {
    "100 degrees": Camera.from_fov(800, 600, 100),
    "barrel": Camera(800, 600, 440, 437, 390, 304, "plumb_bob", (-0.25, 0.06, 0.001, 0.0005, 0)),
    "fisheye": Camera(800, 600, 330, 330, 402, 298, "equidistant", (-0.01, 0.02, -0.01, 0.002)),
}


def test_the_portrait(tracker):
    (head,) = tracker.estimate(portrait.load(), Camera.from_fov(512, 512, 20))
    assert head.box == pytest.approx((178, 55, 270, 175), abs=12)
    assert (head.attention, head.target) == ("front", "camera")
    assert head.confidence > 0.95 and sum(head.attention_scores.values()) == pytest.approx(1)
    assert np.linalg.norm(head.orientation) == pytest.approx(1)
    # Her pupils are 43 pixels apart, about (225, 102).
    camera = Camera.from_fov(512, 512, 20)
    assert camera.project(*head.position) == pytest.approx((225, 102), abs=3)
    assert head.position[2] == pytest.approx(camera.fx * 0.063 / 43, rel=0.08)
    expected = (FRONTAL.inv() * Rotation.from_quat(head.orientation)).as_euler("ZYX", degrees=True)
    assert head.angles == pytest.approx(expected)
    assert np.allclose(head.covariance, head.covariance.T)
    assert np.linalg.eigvalsh(head.covariance).min() > 0


@pytest.mark.parametrize("lens", LENSES)
def test_the_pose_turns_with_the_view(tracker, lens):
    camera = LENSES[lens]
    (middle,) = tracker.estimate(seen_through(camera, Rotation.identity()), camera)
    errors = []
    for pan, tilt in ((35, 0), (-35, 0), (0, 28), (30, -20), (-30, 20)):
        turn = Rotation.from_euler("YX", [pan, tilt], degrees=True)
        (head,) = tracker.estimate(seen_through(camera, turn), camera)
        expected = turn * Rotation.from_quat(middle.orientation)
        errors.append(degrees_between(head.orientation, expected.as_quat()))
        assert head.position == pytest.approx(turn.apply(middle.position), abs=0.03)
        assert (head.attention, head.target) == ("front", "camera")
    assert np.median(errors) < 2 and max(errors) < 3.5


def test_a_crop_that_is_20_percent_off_settles_to_the_same_pose(tracker):
    frame, camera = as_frame(portrait.load()), Camera.from_fov(512, 512)
    (head,) = tracker.estimate(frame)
    centre, half = np.reshape(head.box, (2, 2)).mean(axis=0), (head.box[3] - head.box[1]) / 2
    for zoom, dx, dy in (
        (1.2, 0, 0),
        (0.8, 0, 0),
        (1, 0.4, 0),
        (1, -0.4, 0),
        (1, 0, 0.4),
        (1, 0, -0.4),
    ):
        middle = centre + half * np.array([dx, dy])
        view = aim_at_box([*(middle - half * zoom), *(middle + half * zoom)], 1.0, camera, IDENTITY)
        (sighting,) = tracker.search.confirm(
            Scene(frame, camera), tracker.settings, [Proposal(view, 2.0)]
        ).values()
        assert degrees_between(sighting.orientation, head.orientation) < 2


def test_two_boxes_on_one_head_get_one_close_look(tracker):
    frame, camera = as_frame(portrait.load()), Camera.from_fov(512, 512)
    (head,) = tracker.estimate(frame)
    view = aim_at_box(list(head.box), 1.0, camera, IDENTITY)
    proposals = [Proposal(view._replace(side=1.2 * view.side), -0.5), Proposal(view, 2.0)]
    confirmed = tracker.search.confirm(Scene(frame, camera), tracker.settings, proposals)
    assert list(confirmed) == proposals[1:]


def test_a_mirror_swaps_left_and_right(tracker):
    image = with_heads((200, 240, 150, 15))
    (head,), (mirrored,) = tracker.estimate(image), tracker.estimate(image[:, ::-1])
    assert mirrored.angles == pytest.approx(np.array(head.angles) * (-1, 1, -1), abs=1)


@pytest.mark.parametrize("roll", [-45, -20, 20, 45])
def test_roll(tracker, roll):
    (upright,), (head,) = (tracker.estimate(with_heads((320, 240, 150, r))) for r in (0, roll))
    expected = Rotation.from_euler("z", -roll, degrees=True) * Rotation.from_quat(
        upright.orientation
    )
    assert degrees_between(head.orientation, expected.as_quat()) < 4


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_camera_on_its_side_or_upside_down(tracker, rotation):
    upright = with_heads((200, 170, 130), size=(480, 480))
    (expected,) = tracker.estimate(upright)
    (head,) = HeadTracker(backend="cpu", rotation=rotation).estimate(
        np.rot90(upright, rotation // 90)
    )
    turn = Rotation.from_euler("z", -rotation, degrees=True)
    assert head.position == pytest.approx(turn.apply(expected.position), abs=0.003)
    assert (
        degrees_between(
            head.orientation, (turn * Rotation.from_quat(expected.orientation)).as_quat()
        )
        < 0.5
    )
    assert head.attention == "front"


@pytest.mark.parametrize("height", [40, 60, 100, 180, 300, 460])
def test_faces_from_a_sixteenth_of_the_width_to_the_whole_frame(tracker, height):
    (head,) = tracker.estimate(with_heads((320, 240, height)))
    assert head.box[3] - head.box[1] == pytest.approx(height, rel=0.12)


def test_a_face_leaving_the_frame_gives_a_pose_or_nothing(tracker):
    counts = [len(tracker.estimate(with_heads((x, 240, 150)))) for x in range(60, -160, -20)]
    assert counts[0] == 1 and counts[-1] == 0 and max(counts) == 1


def test_forty_faces_come_nearest_first_up_to_max_faces(tracker):
    places = [(80 + 160 * (n % 8), 96 + 192 * (n // 8), 112 - 40 * (n >= 5)) for n in range(40)]
    image = with_heads(*places, size=(1280, 960))
    tracker.configure(min_face_size=0.04, fov=10)
    heads = tracker.estimate(image)
    distances = [np.linalg.norm(head.position) for head in heads]
    assert len(heads) == 40 and distances == sorted(distances)
    assert len(tracker.update(image, 0.0)) == 40
    tracker.configure(max_faces=5)
    for heads in (tracker.estimate(image), tracker.update(image, 0.1)):
        assert len(heads) == 5 and all(head.box[3] < 192 for head in heads)


def test_frames_that_need_several_tiles(tracker):
    tracker.configure(min_face_size=0.008)
    places = [(x, y, 50) for x in (100, 900, 960, 1030, 2300) for y in (100, 1010, 1400)]
    assert len(tracker.estimate(with_heads(*places, size=(2400, 1500)))) == len(places)


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (700, 3), (480, 640, 1), (17, 23, 4)])
def test_blank_and_odd_pictures_hold_nobody(tracker, shape):
    for image in (
        np.zeros(shape, np.uint8),
        np.random.default_rng(0).integers(0, 256, shape, np.uint8),
    ):
        assert tracker.estimate(image) == tracker.update(image, 0.0) == []


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NoneType"),
        (np.zeros((9, 9), float), "float64"),
        (np.zeros((3, 9, 9), np.uint8), "shape"),
    ],
)
def test_what_is_not_an_image_is_named(tracker, image, cause):
    with pytest.raises(HeadPoseError, match=cause):
        tracker.estimate(image)


def test_a_guessed_lens_widens_the_covariance(tracker):
    guessed = Camera.from_fov(640, 480)
    known = Camera(640, 480, guessed.fx, guessed.fy, guessed.cx, guessed.cy)
    (wide,), (narrow,) = (
        tracker.estimate(with_heads((560, 240, 100)), c) for c in (guessed, known)
    )
    assert wide.covariance[2, 2] > 5 * narrow.covariance[2, 2]
    assert wide.covariance[4, 4] > 1.5 * narrow.covariance[4, 4]
    # People's eye spans differ by 6%, and the network errs too.
    share = np.hypot(0.06, tracker.pose.errors.size)
    assert narrow.covariance[2, 2] ** 0.5 == pytest.approx(share * narrow.position[2], rel=0.05)


@pytest.mark.parametrize(
    ("dtype", "unit", "hole"), [("<u2", 1000, 0), (">u2", 1000, 0), ("f4", 1, np.nan)]
)
def test_depth_replaces_distance_from_head_size(tracker, dtype, unit, hole):
    image, depth = with_heads((400, 200, 120)), np.full((240, 320), 4.0 * unit)
    cv2.circle(depth, (200, 100), 30, 1.5 * unit, cv2.FILLED)
    depth[np.random.default_rng(0).random(depth.shape) < 0.6] = hole
    (plain,), (head,) = tracker.estimate(image), tracker.estimate(image, depth=depth.astype(dtype))
    assert head.position == pytest.approx(plain.position * 1.5 / plain.position[2])
    assert head.covariance[2, 2] ** 0.5 < 0.04
    (unmeasured,) = tracker.estimate(image, depth=np.full((240, 320), hole, dtype))
    assert unmeasured.position == pytest.approx(plain.position)


def test_the_drawn_arrow_follows_the_nose(tracker):
    (head,), camera = tracker.estimate(with_heads((320, 240, 150))), Camera.from_fov(640, 480)
    head.orientation = (FRONTAL * Rotation.from_euler("ZYX", [40, 30, 20], degrees=True)).as_quat()
    origin, nose = (np.array(axis_pixels(head, camera, (x, 0, 0))) for x in (0, 0.1))
    assert head.angles == pytest.approx((40, 30, 20))
    # To her own left is to the image's right, and down is down.
    assert np.degrees(np.arctan2(*(nose - origin)[::-1])) == pytest.approx(42, abs=4)


@pytest.mark.parametrize("name", ["yunet_n_640_640", "yunet_n_dynamic", "yunet_s_dynamic"])
def test_yunet_as_the_detector(tracker, name):
    image = with_heads((150, 200, 120), (480, 260, 190))
    heads = HeadTracker(backend="cpu", detector_model=data(f"peers/{name}.onnx")).estimate(image)
    assert len(heads) == 2
    for head, expected in zip(heads, tracker.estimate(image)):
        assert degrees_between(head.orientation, expected.orientation) < 1.5
