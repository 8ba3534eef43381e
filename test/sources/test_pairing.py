"""Streams that are shuffled, delayed, repeated and dropped: each answer is right or flagged."""

import math
import random
from types import SimpleNamespace

import numpy as np
import pytest

from headpose_ros import Transform
from headpose_ros.geometry import rotations
from headpose_ros.sources.cadence import Cadence
from headpose_ros.sources.lens import Lens
from headpose_ros.sources.pairing import Arrival, Pairing
from headpose_ros.sources.transforms import TransformTree
from test.support.pictures import image_fields
from test.support.tf_buffer import History

START, PAN_SPEED = 100.0, math.radians(40)


def nanoseconds(seconds):
    return round(seconds * 1e9)


def stamped(pixels, encoding, seconds):
    message = image_fields(pixels, encoding)
    stamp = SimpleNamespace(**dict(zip(("sec", "nanosec"), divmod(nanoseconds(seconds), 10**9))))
    message.header = SimpleNamespace(stamp=stamp, frame_id="/eye")
    return message


class Bench:
    """A camera that pans steadily. Each depth image holds its own stamp."""

    def __init__(self):
        self.answers, self._doubts, self._history = [], [], History()
        self._tree = TransformTree(self._history.lookup)
        self.pairing = Pairing(
            Lens("none"),
            self._keep,
            self._doubts.append,
            depth_topic="depth",
            transforms=self._tree,
        )
        self.pairing.tf_frames = ["map"]

    def _keep(self, shot):
        self.answers.append((shot, " ".join(self._doubts)))
        self._doubts.clear()

    def take(self, kind, stamp, came):
        arrival = Arrival(nanoseconds(came), came)
        if kind == "image":
            self.pairing.add_image(stamped(np.zeros((4, 4), np.uint8), "mono8", stamp), arrival)
        elif kind == "depth":
            self.pairing.add_depth(stamped(np.full((4, 4), stamp, "f4"), "32FC1", stamp), arrival)
        else:
            parent, child = {"pan": ("odom", "eye"), "map": ("map", "odom")}[kind]
            pan = PAN_SPEED * (stamp - START) if kind == "pan" else 0.0
            pose = Transform(rotation=rotations.about_z(pan))
            self._history.moving[parent, child][nanoseconds(stamp)] = pose
            self._tree.note(parent, child, nanoseconds(stamp))

    def play(self, events):
        for came, kind, stamp in sorted(events):
            self.take(kind, stamp, came)
        self.pairing.release()
        return self.answers


def steady(kind, rate, delay, seconds=4.0):
    stamps = [START + number / rate for number in range(int(seconds * rate))]
    return [(stamp + delay, kind, stamp) for stamp in stamps]


def pan_error(shot):
    expected = rotations.about_z(-PAN_SPEED * (shot.stamp - START))
    return math.degrees(
        math.hypot(*rotations.difference(shot.transforms["map"].rotation, expected))
    )


@pytest.mark.parametrize("depth_delay", [-0.002, 0.002, 0.025])
def test_a_sound_robot_gets_exact_answers_and_no_doubt(depth_delay):
    events = steady("image", 30, 0.03) + steady("depth", 30, 0.03 + depth_delay)
    answers = Bench().play(events + steady("pan", 50, 0.002, 5) + steady("map", 1, 0.01, 5))
    assert [shot.number for shot, _ in answers] == list(range(120))
    # Until its second message, nothing says that the map is a slow link rather than a dead one.
    for shot, doubts in answers[30:]:
        assert not doubts and shot.frame_id == "eye"
        assert shot.depth[0, 0] == pytest.approx(shot.stamp, abs=1e-4) and pan_error(shot) < 1e-3


def test_when_tf_stops_its_last_transform_is_soon_not_used():
    events = steady("image", 30, 0.03) + steady("depth", 30, 0.0) + steady("map", 1, 0.0)
    for shot, doubts in Bench().play(events + steady("pan", 50, 0.0, seconds=2)):
        if shot.stamp > START + 2.15:
            assert not shot.transforms and "odom -> eye has stopped" in doubts


@pytest.mark.parametrize("seed", range(25))
def test_each_answer_is_right_or_flagged(seed):
    chance, events = random.Random(seed), []
    for kind, rate in (
        ("image", 30),
        ("depth", chance.choice([6, 15, 30])),
        ("pan", 50),
        ("map", 1),
    ):
        loss, jitter = chance.choice([0, 0.1, 0.5]), chance.choice([0.001, 0.05, 0.3])
        outage = START + chance.uniform(0, 6)
        for came, _, stamp in steady(kind, rate, chance.uniform(0, 0.05)):
            if chance.random() > loss and not outage < stamp < outage + 1:
                for _ in range(chance.choice([1, 1, 1, 2])):
                    events.append((came + chance.uniform(0, jitter), kind, stamp))
    answers = Bench().play(events)
    assert len(answers) == sum(kind == "image" for _, kind, _ in events)
    for shot, doubts in answers:
        if shot.depth is None:
            assert "No depth image" in doubts
        else:
            assert abs(shot.depth[0, 0] - shot.stamp) < 0.1001
        if shot.transforms:
            assert pan_error(shot) < 10
        else:
            assert "No transform to map" in doubts


def test_camera_info_goes_stale_only_if_it_came_as_a_stream():
    roi = SimpleNamespace(width=0, height=0, x_offset=0, y_offset=0)
    info = SimpleNamespace(
        width=640, height=480, binning_x=0, binning_y=0, roi=roi, distortion_model=""
    )
    info.k, info.p, info.d = [500, 0, 320, 0, 500, 240, 0, 0, 1], [0] * 12, []
    for count, is_stale in ((1, False), (30, True)):
        lens = Lens.on_topic("/camera_info", rectified=False)
        for number in range(count):
            lens.add(info, number / 30)
        assert not lens.doubt(2.0)
        assert ("has stopped" in lens.doubt(60.0)) == is_stale and lens.camera.fx == 500


@pytest.mark.parametrize("rate", [5, 30, 60])
@pytest.mark.parametrize("loss", [0, 0.3, 0.7])
def test_the_share_of_lost_frames_is_told_from_the_stamps(rate, loss):
    chance, cadence, told = random.Random(0), Cadence(), []
    for number in range(60 * rate):
        if chance.random() >= loss:
            cadence.note((number + chance.gauss(0, 0.02)) / rate, number / rate)
            told.append(cadence.loss()[0])
    assert np.median(told) == pytest.approx(loss, abs=0.1)


def test_stamps_that_keep_no_beat_are_no_loss():
    chance, cadence, stamp, told = random.Random(0), Cadence(), 0.0, []
    for _ in range(1000):
        stamp += chance.uniform(0.005, 0.06)
        cadence.note(stamp, stamp)
        told.append(cadence.loss()[0])
    assert max(told[60:]) == 0


@pytest.mark.parametrize(("rate", "patience"), [(30, 0.8), (5, 0.8), (0.5, 6.0)])
def test_a_camera_has_stopped_by_its_own_rate(rate, patience):
    cadence = Cadence()
    for number in range(10):
        cadence.note(number / rate, number / rate)
    last = 9 / rate
    assert not cadence.has_stopped(last + 2 / rate) and cadence.has_stopped(last + patience)
