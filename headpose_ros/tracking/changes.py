"""Where a video has changed since it was last searched. A new face can be nowhere else."""

from __future__ import annotations

import math
from collections.abc import Iterable

import cv2
import numpy as np

from headpose_ros.imaging.frame import Bounds, Patch

# The picture is compared in cells of this many pixels, which averages sensor noise away.
CELL = 4
# A cell has changed when it differs by this share of its brightness, and these few gray levels.
CONTRAST, NOISE = 0.06, 2
# All of it is searched this often anyway, for a still face that was narrowly missed.
SWEEP_SECONDS = 2.0


class Changes:
    def __init__(self) -> None:
        self._last = np.empty((0, 0), np.uint8)
        self._swept_at = -math.inf

    def region(self, shrunk: Patch, heads: Iterable[Bounds], now: float) -> Bounds | None:
        """What changed outside `heads` (in the frame's pixels), in the pixels of `shrunk`."""
        height, width = shrunk.pixels.shape[:2]
        if min(height, width) < 2 * CELL:
            return 0, 0, width, height
        cells = shrunk.pixels if shrunk.pixels.ndim == 2 else shrunk.pixels[..., 1]
        for _ in range(2):
            cells = cv2.resize(cells, (cells.shape[1] // 2, cells.shape[0] // 2))
        if now - self._swept_at > SWEEP_SECONDS or cells.shape != self._last.shape:
            self._last, self._swept_at = cells, now
            return 0, 0, width, height
        limit = cv2.convertScaleAbs(cells, alpha=CONTRAST, beta=NOISE)
        changed = cv2.compare(cv2.absdiff(cells, self._last), limit, cv2.CMP_GT)
        across, down = CELL * shrunk.step_x, CELL * shrunk.step_y
        for x0, y0, x1, y1 in heads:
            changed[
                int(y0 / down) : int(y1 / down) + 1, int(x0 / across) : int(x1 / across) + 1
            ] = 0
        # The edge of something that sways is a thin line; the smallest face is four cells wide.
        x, y, columns, rows = cv2.boundingRect(cv2.medianBlur(changed, 3))
        # Only what is searched counts as seen, so that slow changes add up.
        self._last[y : y + rows, x : x + columns] = cells[y : y + rows, x : x + columns]
        return (CELL * x, CELL * y, CELL * (x + columns), CELL * (y + rows)) if rows else None
