"""The one interface between perception and whatever runs its networks."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from headpose_ros.inference.model import Model


class Network(Protocol):
    model: Model

    @property
    def fixed_size(self) -> tuple[int, int] | None:
        """The height and width that inputs must have, or None if any will do."""

    def run(self, batch: np.ndarray) -> list[np.ndarray]:
        """Takes any number of inputs. The outputs are the caller's to keep."""
