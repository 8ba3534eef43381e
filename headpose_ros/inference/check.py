"""Whether a network still gives the answers that were stored with its model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from headpose_ros.inference.network import Network
from headpose_ros.inference.outputs import ROTATION, Outputs, joined

MOST_DEGREES = 0.5
# For all other outputs: logits, offsets and log sizes.
MOST_DIFFERENCE = 0.05


class Deviation(NamedTuple):
    degrees: float
    difference: float

    @property
    def acceptable(self) -> bool:
        # Written so that NaN fails.
        return self.degrees <= MOST_DEGREES and self.difference <= MOST_DIFFERENCE

    def __str__(self) -> str:
        return f"{self.degrees:.3f} degrees and {self.difference:.4f} off its reference"


def _matrices(outputs: Outputs) -> np.ndarray:
    back = outputs["back"].astype(float)
    side = np.cross(outputs["down"], back)
    columns = np.stack([side, np.cross(back, side), back], axis=2)
    return columns / np.linalg.norm(columns, axis=1, keepdims=True)


def deviation(outputs: Outputs, expected: Outputs) -> Deviation:
    degrees, differences = 0.0, [0.0]
    with np.errstate(all="ignore"):
        if ROTATION.keys() <= expected.keys():
            chord = np.linalg.norm(_matrices(outputs) - _matrices(expected), axis=(1, 2))
            degrees = float(np.degrees(2 * np.arcsin(np.minimum(chord / 8**0.5, 1))).max())
        for name in expected.keys() - ROTATION.keys():
            # Large logits may be off by as much in proportion.
            scale = np.maximum(np.abs(expected[name]), 1)
            differences.append((np.abs(outputs[name] - expected[name]) / scale).max())
    return Deviation(degrees, float(np.max(differences)))


def check(network: Network, batch_sizes: tuple[int, ...] = (1, 4, 16)) -> Deviation:
    """The worst case over all reference inputs, at each batch size: each has its own kernels."""
    inputs, tensors = network.model.reference
    got, wanted = [], []
    for size in batch_sizes:
        for start in range(0, len(inputs), size):
            rows = np.arange(start, start + size) % len(inputs)
            got.append(network.run(inputs[rows]))
            wanted.append(network.model.named([tensor[rows] for tensor in tensors]))
    return deviation(joined(got), joined(wanted))
