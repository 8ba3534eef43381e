"""The shipped models' figures, where the test sets are at hand."""

import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros import Camera, HeadTracker
from test.support.paths import data
from test.support.pictures import degrees_between, seen_through
from training.evaluation import detection, pose
from training.evaluation.hardships import HARDSHIPS
from training.packs.pack import Pack


@pytest.fixture(scope="module")
def aflw2000():
    pack = Pack(data("data/aflw2000.zip"))
    return list(pose.labelled_faces(pack, pack.labels))


def test_aflw2000(aflw2000):
    """The bounds catch a broken pipeline. Tight ones would choose weights on a test set."""
    results = pose.run(HeadTracker(backend="cpu"), aflw2000)
    figures = pose.breakdown(results)
    assert (
        figures["all"]["faces"] == 1969
        and figures["all"]["found"] >= 98
        and figures["all"]["mae"] <= 3.7
    )
    profiles = [
        head
        for head, turn in zip(results.heads, results.truth[results.found])
        if abs(turn[0, 2]) > 0.99
    ]
    assert (
        np.mean([abs(head.angles[0]) >= 70 and head.attention.endswith("_90") for head in profiles])
        > 0.95
    )


@pytest.mark.parametrize("hardship", HARDSHIPS)
def test_hard_faces_are_found_on_default_settings(hardship, tracker):
    pack, random = Pack(data("data/faces-train-1.zip")), np.random.default_rng(0)
    faces = itertools.islice(pose.labelled_faces(pack, pack.labels.split("val")), 0, None, 3)
    results = pose.run(tracker, (HARDSHIPS[hardship](face, random) for face in faces))
    assert len(results.found) > 250 and results.found.mean() > 0.95


def test_a_view_35_degrees_off_axis_in_a_100_degree_lens(aflw2000, tracker):
    camera, changes = Camera.from_fov(640, 480, 100), []
    for number, face in enumerate(aflw2000[::50]):
        turn = Rotation.from_euler("y", 35 * (-1) ** number, degrees=True)
        centre = (face.box[:2] + face.box[2:]) / 2
        middle, edge = (
            tracker.estimate(seen_through(camera, t, face.image, centre, 380), camera)
            for t in (Rotation.identity(), turn)
        )
        if middle and edge:
            changes.append(
                degrees_between(
                    (turn * Rotation.from_quat(middle[0].orientation)).as_quat(),
                    edge[0].orientation,
                )
            )
    assert len(changes) > 35 and np.median(changes) < 3.5


def test_detections_are_judged_once_each_and_ignored_faces_count_for_nothing():
    truth = np.array([[0, 0, 10, 10], [20, 0, 30, 10.0]])
    boxes = [truth[0] + 1, truth[0], truth[1], truth[0] + 50]
    assert detection.judge(boxes, truth, np.array([True, False])) == [True, False, None, False]
