"""Weighted draws whose cost does not grow with the number of items."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike


class Lottery:
    def __init__(self, weights: ArrayLike) -> None:
        self._cumulative = np.cumsum(weights)

    def draw(self, random: np.random.Generator, count: int = 1) -> np.ndarray:
        """`count` indices, with replacement."""
        return np.searchsorted(self._cumulative, random.random(count) * self._cumulative[-1])
