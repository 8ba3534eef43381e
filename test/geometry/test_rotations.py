import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros.geometry import rotations
from headpose_ros.geometry.rotations import Transform

HALF_TURNS = Rotation.from_rotvec(np.pi * np.r_[np.eye(3), [[0, 0, 0], [0.6, 0.8, 0]]])
SAMPLES = [*Rotation.random(200, random_state=0), *HALF_TURNS]


def same(quaternion, rotation):
    return (Rotation.from_quat(quaternion).inv() * rotation).magnitude() < 1e-7


def test_every_operation_agrees_with_scipy():
    point = (0.3, -1.2, 2.0)
    for first, second in zip(SAMPLES, SAMPLES[::-1]):
        a, b = tuple(first.as_quat()), tuple(-second.as_quat())
        assert same(rotations.multiply(a, b), first * second)
        assert rotations.rotate(a, point) == pytest.approx(first.apply(point))
        assert pytest.approx(first.as_matrix()) == np.array(rotations.axes(a)).T
        assert same(rotations.from_axes(*first.as_matrix().T), first)
        assert same(rotations.turned(a, rotations.difference(a, b)), second)
        assert np.linalg.norm(rotations.difference(a, b)) <= np.pi + 1e-9
        assert same(rotations.from_euler(*first.as_euler("ZYX")), first)
        assert same(rotations.from_euler(*rotations.to_euler(a)), first)


def test_transforms_compose_and_invert():
    first = Transform((1.0, 2.0, 3.0), tuple(SAMPLES[0].as_quat()))
    second = Transform((-1.0, 0.5, 0.0), tuple(SAMPLES[1].as_quat()))
    point = (0.1, 0.2, 0.3)
    assert second.after(first).apply(point) == pytest.approx(second.apply(first.apply(point)))
    assert first.inverse().apply(first.apply(point)) == pytest.approx(point)


def test_a_frontal_face_points_at_the_camera_with_its_left_on_the_right():
    assert rotations.axes(rotations.FRONTAL) == ((0, 0, -1), (1, 0, 0), (0, -1, 0))
