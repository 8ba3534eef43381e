"""The region classifier's head: the whole image plus its best region (Behera et al., 2019)."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor, nn

CELLS = 3
# Runs of neighbouring cells as (first, length). Their 36 pairs are the whole image, which comes
# first, and the 35 regions.
RUNS = [(first, length) for length in (3, 2, 1) for first in range(CELLS - length + 1)]
REGIONS = len(RUNS) ** 2 - 1


@cache
def _resizing(height: int, width: int, side: int) -> np.ndarray:
    """Bilinear resizing as a matrix: on a map this small, a Resize operator takes far longer."""
    rows, columns = (cv2.resize(np.eye(length), (length, side)) for length in (height, width))
    return np.kron(rows, columns)


class SqueezeExcite(nn.Module):
    """Scores the classes from pooled regions, after gating their channels."""

    def __init__(self, width: int, bins: int, classes: int) -> None:
        super().__init__()
        self.width, self.bins = width, bins
        squeezed = max(8, width // 16)
        self.gate = nn.Sequential(
            nn.Linear(width, squeezed), nn.ReLU(), nn.Linear(squeezed, width), nn.Sigmoid()
        )
        self.score = nn.Linear(bins * bins * width, classes)

    def forward(self, pooled: Tensor) -> Tensor:
        """(regions, bins x bins x width) to (regions, classes)."""
        if self.bins == 1:
            return self.score(pooled * self.gate(pooled))
        by_bin = pooled.reshape(-1, self.bins**2, self.width)
        return self.score((by_bin * self.gate(by_bin.mean(dim=1))[:, None]).flatten(1))


class RegionHead(nn.Module):
    """Class logits from any feature map. Each region is max-pooled to `bins` x `bins`."""

    members: Tensor

    def __init__(self, width: int, classes: int, bins: int) -> None:
        super().__init__()
        self.width, self.classes, self.bins = width, classes, bins
        self.whole = SqueezeExcite(width, bins, classes)
        self.region = SqueezeExcite(width, bins, classes)
        self.region_bias = nn.Parameter(torch.zeros(REGIONS, classes))
        # The rows (or columns) in each bin of each run. Repeats pad them, and leave a max alone.
        members = [
            [first * bins + index * length + min(step, length - 1) for step in range(CELLS)]
            for first, length in RUNS
            for index in range(bins)
        ]
        self.register_buffer("members", torch.tensor(members), persistent=False)

    def pool(self, features: Tensor) -> Tensor:
        """ROI max-pooling of all regions at once, to (batch, 36, bins x bins, width)."""
        side = CELLS * self.bins
        height, width = map(int, features.shape[2:])
        cells = features.permute(0, 2, 3, 1).reshape(-1, height * width, self.width)
        resizing = cells.new_tensor(_resizing(height, width, side))
        grid = (resizing @ cells).reshape(-1, side, side, self.width)
        rows = grid[:, self.members].amax(dim=2)
        pooled = rows[:, :, self.members].amax(dim=3)
        if self.bins > 1:
            by_run = pooled.reshape(-1, len(RUNS), self.bins, len(RUNS), self.bins, self.width)
            pooled = by_run.transpose(2, 3)
        return pooled.reshape(-1, REGIONS + 1, self.bins**2, self.width)

    def forward(self, features: Tensor) -> Tensor:
        size = self.bins**2 * self.width
        whole, rest = (
            self.pool(features).reshape(-1, (REGIONS + 1) * size).split([size, REGIONS * size], 1)
        )
        regions = self.region(rest.reshape(-1, size))
        best = (regions.reshape(-1, REGIONS, self.classes) + self.region_bias).amax(dim=1)
        return self.whole(whole) + best
