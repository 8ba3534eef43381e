"""The one interface to whatever runs a network."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from headpose_ros.inference.model import Model
from headpose_ros.inference.outputs import Outputs


class Network(Protocol):
    model: Model

    @property
    def fixed_size(self) -> tuple[int, int] | None:
        """The height and width that inputs must have, or None if any will do."""

    def run(self, batch: np.ndarray) -> Outputs:
        """Takes any number of inputs. The outputs are the caller's to keep."""
