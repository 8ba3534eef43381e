"""Whether a network still gives the answers that were stored with its model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from headpose_ros.inference.network import Network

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


def _matrices(outputs: np.ndarray) -> np.ndarray:
    back = outputs[:, :3].astype(float)
    side = np.cross(outputs[:, 3:6], back)
    columns = np.stack([side, np.cross(back, side), back], axis=2)
    return columns / np.linalg.norm(columns, axis=1, keepdims=True)


def deviation(kind: str, outputs: np.ndarray, expected: np.ndarray) -> Deviation:
    degrees = 0.0
    with np.errstate(all="ignore"):
        if kind == "pose":
            chord = np.linalg.norm(_matrices(outputs) - _matrices(expected), axis=(1, 2))
            degrees = float(np.degrees(2 * np.arcsin(np.minimum(chord / 8**0.5, 1))).max())
            outputs, expected = outputs[:, 6:], expected[:, 6:]
        # Large logits may be off by as much in proportion.
        difference = np.abs(outputs - expected) / np.maximum(np.abs(expected), 1)
    return Deviation(degrees, float(difference.max(initial=0)))


def check(network: Network, batch_sizes: tuple[int, ...] = (1, 4, 16)) -> Deviation:
    """The worst case over all reference inputs, at each batch size: each has its own kernels."""
    inputs, expected = network.model.reference
    got, wanted = [], []
    for size in batch_sizes:
        for start in range(0, len(inputs), size):
            rows = np.arange(start, start + size) % len(inputs)
            got.append(network.run(inputs[rows])[0])
            wanted.append(expected[rows])
    return deviation(network.model.kind, np.concatenate(got), np.concatenate(wanted))
