import math

import numpy as np
import pytest

from headpose_ros import Rectangle, Sphere
from headpose_ros.attention import classes as attention
from headpose_ros.attention.target_choice import TargetChoice
from headpose_ros.attention.targets import Ray, faced_target
from headpose_ros.geometry import rotations

EYES = (0.0, 0.0, 1.0)


def scores(degrees):
    orientation = rotations.multiply(
        rotations.FRONTAL, rotations.from_euler(math.radians(degrees), 0.4, 0.3)
    )
    yaw, _ = attention.angles_against(rotations.FRONTAL, orientation)
    return dict(zip(attention.CLASSES, attention.scores_from_yaw(yaw, math.radians(3))))


@pytest.mark.parametrize(
    ("yaw", "name"),
    [
        (22, "front"),
        (-22, "front"),
        (23, "left_45"),
        (67, "left_45"),
        (68, "left_90"),
        (-23, "right_45"),
        (-120, "right_90"),
    ],
)
def test_the_classes_cut_yaw(yaw, name):
    assert attention.choose(scores(yaw), "") == name


@pytest.mark.parametrize(
    ("yaw", "pitch", "name"),
    [
        (0, 29, "front"),
        (0, 31, "down"),
        (-15, -31, "up"),
        (40, 50, "left_45"),
        (112, 0, "left_90"),
        (113, 0, "back"),
        (-113, 40, "back"),
        (180, 0, "back"),
    ],
)
def test_back_up_and_down_take_their_share(yaw, pitch, name):
    turn = rotations.from_euler(math.radians(yaw), math.radians(pitch), 0.3)
    orientation, deviation = rotations.multiply(rotations.FRONTAL, turn), math.radians(1)
    yaw, pitch = attention.angles_against(rotations.FRONTAL, orientation)
    shared = attention.all_scores(
        attention.scores_from_yaw(yaw, deviation),
        back=attention.chance_past(abs(yaw), attention.BACK, deviation),
        up=attention.chance_past(-pitch, attention.STEEP, deviation),
        down=attention.chance_past(pitch, attention.STEEP, deviation),
    )
    assert attention.choose(shared, "") == name and sum(shared.values()) == pytest.approx(1)


def test_a_class_holds_at_its_border():
    present, seen = "front", []
    for yaw in (22, 23.5, 21.5, 23.5, 26, 21.5, 23, 19):
        seen.append(present := attention.choose(scores(yaw), present))
    assert seen == ["front"] * 4 + ["left_45"] * 3 + ["front"]


def faced(targets, point, degrees=5):
    direction = rotations.unit(rotations.add(point, EYES, -1))
    return faced_target(Ray(EYES, direction, math.radians(degrees), 0.0), targets, {})[0]


def test_the_target_that_is_missed_least_wins_and_then_the_nearest():
    wall, lamp = Rectangle("wall", (1, 0, -1), (1.0, 1.0)), Sphere("lamp", (0.5, 0, 0), 0.05)
    assert faced([wall, lamp], (0.5, 0, 0)) == "lamp"
    assert faced([wall, lamp], (1.3, 0.4, -1)) == "wall"
    assert faced([wall, lamp], (0, 0.05, 0)) == "camera"
    assert faced([wall, lamp], (-1, 0, 3)) == "away"


def test_uncertainty_widens_targets():
    assert [faced([], (0.3, 0, 0), degrees) for degrees in (5, 10)] == ["away", "camera"]


def test_a_rectangle_is_missed_by_the_angle_to_its_nearest_point():
    random = np.random.default_rng(0)
    grid = np.stack([*np.meshgrid(*[np.linspace(-0.5, 0.5, 201)] * 2), np.zeros((201, 201))], -1)
    for _ in range(40):
        rectangle = Rectangle(
            "", (0.2, 0.1, -1.0), (0.8, 0.5), rotations.from_euler(*random.normal(size=3))
        )
        points = (grid.reshape(-1, 3) * (0.8, 0.5, 0)) @ np.array(
            rotations.axes(rectangle.orientation)
        )
        rays = points + rectangle.position - EYES
        direction = rotations.unit(random.normal((0, 0, -1), 0.4))
        nearest = np.arccos((rays @ direction / np.linalg.norm(rays, axis=1)).max())
        assert rectangle.miss(EYES, direction)[0] == pytest.approx(nearest, abs=0.003)


def test_a_glance_does_not_change_the_target():
    choice = TargetChoice()
    looks = ["a", "b", "b", "a", "b", "c", "b", "b", "b"]
    assert [choice.update(look, n * 0.1, 0.25) for n, look in enumerate(looks)] == ["a"] * 7 + [
        "b"
    ] * 2
