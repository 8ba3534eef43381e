"""The data sets' angles (300W-LP's), which stay inside `training`.

Yaw + turns the nose to the image's left and pitch + is up. A "turn" is the head's rotation in the
optical frame, as a matrix: the identity faces the camera.
"""

from __future__ import annotations

import warnings

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional


def turns_from_angles(degrees: Tensor) -> Tensor:
    """Rows of yaw, pitch and roll to matrices."""
    radians = degrees * (np.pi / 180)
    (cy, cp, cr), (sy, sp, sr) = radians.cos().unbind(1), radians.sin().unbind(1)
    rows = [
        [cy * cr, -cy * sr, sy],
        [cp * sr - sp * sy * cr, cp * cr + sp * sy * sr, sp * cy],
        [-sp * sr - cp * sy * cr, cp * sy * sr - sp * cr, cp * cy],
    ]
    return torch.stack([torch.stack(row, dim=1) for row in rows], dim=1)


def angles_from_turns(turns: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")
        about_x, about_y, about_z = Rotation.from_matrix(turns).as_euler("XYZ", degrees=True).T
    return np.stack([about_y, -about_x, about_z], axis=-1)


def angle_errors(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Absolute differences in degrees, the short way round."""
    return np.abs((first - second + 180) % 360 - 180)


def turns_from_6d(outputs: Tensor) -> Tensor:
    """Makes matrices of the network's estimates of the head's back and down directions."""
    back = functional.normalize(outputs[:, :3], dim=1)
    side = functional.normalize(torch.linalg.cross(outputs[:, 3:], back), dim=1)
    return torch.stack([side, torch.linalg.cross(back, side), back], dim=2)
