import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros.tracking.smoothing import PoseSmoother
from test.support.pictures import degrees_between

HERE = (0.0, 0.0, 1.0)


def smoothed(turns, rate):
    # Either sign of a quaternion is the same rotation.
    quaternions = [tuple(turn.as_quat() * (-1) ** n) for n, turn in enumerate(turns)]
    smoother = PoseSmoother(HERE, quaternions[0])
    for quaternion in quaternions[1:]:
        smoother.update(HERE, quaternion, 1 / rate, 1.0)
        yield smoother.orientation


@pytest.mark.parametrize("rate", [15, 30, 60])
@pytest.mark.parametrize("speed", [30, 120])
def test_a_turn_lags_under_50_ms_also_through_a_half_turn(rate, speed):
    angles = 150 + speed * np.arange(rate) / rate
    turns = Rotation.from_rotvec(np.radians(angles)[:, None] * [0.6, 0.0, 0.8])
    assert degrees_between(list(smoothed(turns, rate))[-1], turns[-1].as_quat()) / speed < 0.05


def test_noise_at_rest_is_cut_to_a_third():
    turns = Rotation.from_rotvec(np.random.default_rng(0).normal(0, 0.003, (300, 3)))
    raw, steady = turns.as_quat(), list(smoothed(turns, 30))
    before, after = (np.median(degrees_between(q[:-1], q[1:])) for q in (raw, steady))
    assert after < before / 3
