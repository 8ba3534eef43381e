"""The benchmark's drivers, with true poses and gazes in place of the networks' readings."""

import math

import numpy as np
import pytest

from benchmarks.attention.drives import ROAD, ZONES, Drive, Setup
from benchmarks.attention.scores import Scores, ended_events
from headpose_ros import Direction
from headpose_ros.attention.targets import Ray, faced_target
from headpose_ros.geometry.shapes import direction_of
from test.events.heads import head
from training.render.stage import turn_of


def scored(seed, rate, seconds):
    drive = Drive(Setup("pillar", rate), [seed])
    drive.teach()
    drive.drive_attentively(seconds)
    drive.lapse()
    drive.gesture(each=3)
    zones = tuple(Direction(name, tuple(drive.zone_angles(name)), (5, 5)) for name in ZONES)
    frames = []
    for key in drive.script()["people"][0]["keys"]:
        gaze = turn_of(key["yaw"], key["pitch"], key["roll"]).apply(direction_of(*key["eyes"]))
        ray = Ray(tuple(key["position"]), tuple(gaze), math.radians(4), 0.0)
        target, _ = faced_target(ray, zones, {})
        if key["time"] > drive.taught[ROAD][1]:
            frames.append((key["time"], [head(target, key["eyes_open"], key["yaw"], key["pitch"])]))
    scores = Scores()
    scores.add(drive, ended_events(frames, targets=zones, attend_to=[ROAD]))
    return scores


@pytest.mark.parametrize("rate", [10, 15, 30])
def test_the_rules_find_what_the_script_holds(rate):
    scores = scored(seed=0, rate=rate, seconds=30)
    assert np.mean(scores.outcomes["glances"]) > 0.9
    for kind in ("distracted", "eyes_closed", "nod", "shake"):
        assert scores.outcomes[kind] and all(scores.outcomes[kind])
    assert scores.false["distracted"] == scores.false["eyes_closed"] == scores.false["shake"] == 0
