"""Finds face boxes, with our own detector or with a YuNet file."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.imaging.frame import Bounds, Frame, Patch
from headpose_ros.inference.network import Network
from headpose_ros.inference.outputs import Outputs

# The frame is shrunk until the smallest wanted face is this many pixels high.
SMALLEST_FACE = 20
STRIDE = 8
# The network knows faces up to about 110 pixels high; each further level finds larger ones.
LEVEL_STEP = 3.5
SMALLEST_LEVEL = 100
# Levels larger than a tile are cut up, so that memory is bounded. Any face fits the overlap.
TILE, TILE_OVERLAP = 1024, 128
# Boxes less likely than this logit are not worth the pose network's opinion.
LEAST_LOGIT = -1.5
# The context that a face needs around it.
REGION_MARGIN = 16
# Intersection over union.
SAME_FACE_OVERLAP = 0.4
_BACKGROUND = 128


class Detection(NamedTuple):
    box: Bounds
    # The log odds that it is a face.
    logit: float


class Detector:
    channels = 1

    def __init__(self, network: Network) -> None:
        self.network = network

    def shrunk(self, frame: Frame, min_face_size: float) -> Patch:
        # A narrow, tall frame must not cost more than four square ones.
        width = max(frame.width, math.sqrt(frame.width * frame.height) / 2)
        frame = frame if self.channels == 1 else frame.colour()
        step = max(1.0, min_face_size * width / SMALLEST_FACE)
        return frame.shrunk(step)

    def detect(
        self,
        shrunk: Patch,
        quarter_turns: int = 0,
        least_logit: float = LEAST_LOGIT,
        region: Bounds | None = None,
    ) -> list[Detection]:
        """Boxes in the frame as it is, the surest first.

        `quarter_turns` clockwise make the frame upright. With a `region` of `shrunk`,
        small faces are only looked for there.
        """
        upright = shrunk.pixels
        for _ in range(quarter_turns):
            if region:
                region = len(upright) - region[3], region[0], len(upright) - region[1], region[2]
            upright = cv2.rotate(upright, cv2.ROTATE_90_CLOCKWISE)
        levels = list(self._levels(upright))
        if region:
            # A face for the coarser levels would have changed more than this.
            is_small = max(region[2] - region[0], region[3] - region[1]) < SMALLEST_LEVEL / 2
            coarser = [] if is_small else levels[1:]
            levels = [_around(upright, region), *coarser]
        tiles = [tile for level in levels for tile in self._tiles(level)]
        boxes = _suppress(
            [
                _to_parent(box, tile)
                for tile, outputs in zip(tiles, self._run([tile.pixels for tile in tiles]))
                for box in self._decode(outputs, tile, least_logit)
            ]
        )
        height, width = upright.shape[:2]
        for _ in range(quarter_turns):
            boxes = [
                Detection((y0, width - 1 - x1, y1, width - 1 - x0), logit)
                for (x0, y0, x1, y1), logit in boxes
            ]
            height, width = width, height
        return [_to_parent(box, shrunk) for box in boxes]

    def _levels(self, image: np.ndarray) -> Iterator[Patch]:
        level = image
        while True:
            step_x, step_y = image.shape[1] / level.shape[1], image.shape[0] / level.shape[0]
            yield Patch(level, step_x / 2 - 0.5, step_y / 2 - 0.5, step_x, step_y)
            if min(level.shape[:2]) <= SMALLEST_LEVEL:
                return
            half = cv2.resize(level, None, fx=0.5, fy=0.5)
            level = cv2.resize(half, None, fx=2 / LEVEL_STEP, fy=2 / LEVEL_STEP)

    def _tiles(self, level: Patch) -> Iterator[Patch]:
        tall, wide = self.network.fixed_size or (TILE, TILE)
        height, width = level.pixels.shape[:2]
        for top in range(0, max(height - TILE_OVERLAP, 1), tall - TILE_OVERLAP):
            for left in range(0, max(width - TILE_OVERLAP, 1), wide - TILE_OVERLAP):
                x, y = level.x + left * level.step_x, level.y + top * level.step_y
                pixels = level.pixels[top : top + tall, left : left + wide]
                yield Patch(pixels, x, y, level.step_x, level.step_y)

    def _padded_size(self, tile: np.ndarray) -> tuple[int, int]:
        height, width = tile.shape[:2]
        return self.network.fixed_size or (height + -height % 32, width + -width % 32)

    def _padded(self, tile: np.ndarray) -> np.ndarray:
        height, width = tile.shape[:2]
        padded = np.full((1, self.channels, *self._padded_size(tile)), _BACKGROUND, np.uint8)
        padded[0, :, :height, :width] = tile if self.channels == 1 else tile.transpose(2, 0, 1)
        return padded

    def _run(self, tiles: list[np.ndarray]) -> list[Outputs]:
        """For each tile, a batch of one."""
        if not self.network.fixed_size:
            return [self.network.run(self._padded(tile)) for tile in tiles]
        outputs = self.network.run(np.concatenate([self._padded(tile) for tile in tiles]))
        return [
            {name: maps[index : index + 1] for name, maps in outputs.items()}
            for index in range(len(tiles))
        ]

    def _decode(self, outputs: Outputs, tile: Patch, least_logit: float) -> list[Detection]:
        """Not only the map's peaks: a half-hidden face is often on the slope of its neighbour's."""
        logits = outputs["box_logit"]
        (cells,) = (logits.ravel() > least_logit).nonzero()
        if not len(cells):
            return []
        offsets = outputs["box_offset"].reshape(2, -1).take(cells, axis=1).tolist()
        log_sizes = outputs["box_log_size"].reshape(2, -1).take(cells, axis=1).tolist()
        found = []
        for cell, logit, dx, dy, log_width, log_height in zip(
            cells.tolist(), logits.take(cells).tolist(), *offsets, *log_sizes
        ):
            row, column = divmod(cell, logits.shape[-1])
            x, y = (column + dx + 0.5) * STRIDE - 0.5, (row + dy + 0.5) * STRIDE - 0.5
            half_x, half_y = math.exp(log_width) * STRIDE / 2, math.exp(log_height) * STRIDE / 2
            found.append(Detection((x - half_x, y - half_y, x + half_x, y + half_y), logit))
        return found


class YuNetDetector(Detector):
    """The files of libfacedetection.train and of OpenCV's model zoo, of fixed or free size."""

    channels = 3
    # Its scores run lower on faces and higher on other things than ours.
    _LOGIT_GAIN = 2.0

    def _levels(self, image: np.ndarray) -> Iterator[Patch]:
        levels = super()._levels(image)
        yield next(levels)
        yield from (level for level in levels if min(level.pixels.shape[:2]) > SMALLEST_LEVEL)

    def _run(self, tiles: list[np.ndarray]) -> list[Outputs]:
        return [self.network.run(self._padded(tile).astype(np.float32)) for tile in tiles]

    def _decode(self, outputs: Outputs, tile: Patch, least_logit: float) -> list[Detection]:
        _, width = self._padded_size(tile.pixels)
        found: list[Detection] = []
        for stride in (8, 16, 32):
            product = (outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"]).ravel()
            score = np.sqrt(product.clip(1e-8, 0.9999))
            logits = self._LOGIT_GAIN * np.log(score / (1 - score))
            (cells,) = np.nonzero(logits > least_logit)
            row, column = np.divmod(cells, width // stride)
            offsets, log_sizes = np.hsplit(outputs[f"bbox_{stride}"][0, cells], 2)
            centres, halves = np.c_[column, row] + offsets, np.exp(log_sizes) / 2
            boxes = np.c_[centres - halves, centres + halves] * stride
            found += map(Detection, map(tuple, boxes.tolist()), logits[cells].tolist())
        return found


def make_detector(network: Network) -> Detector:
    return YuNetDetector(network) if network.model.kind == "yunet" else Detector(network)


def _around(image: np.ndarray, region: Bounds) -> Patch:
    """In whole blocks, so that the network meets few different shapes."""
    x0, y0 = (max(int(low) - REGION_MARGIN, 0) // 32 * 32 for low in region[:2])
    x1, y1 = (-(-(int(high) + REGION_MARGIN) // 32) * 32 for high in region[2:])
    return Patch(image[y0:y1, x0:x1], x0, y0, 1.0, 1.0)


def _to_parent(found: Detection, patch: Patch) -> Detection:
    x0, y0, x1, y1 = found.box
    _, x, y, across, down = patch
    return Detection((x + x0 * across, y + y0 * down, x + x1 * across, y + y1 * down), found.logit)


def _suppress(found: list[Detection]) -> list[Detection]:
    """Keeps the surest of each group of overlapping boxes."""
    if len(found) < 2:
        return found
    sized = [(x0, y0, x1 - x0, y1 - y0) for (x0, y0, x1, y1), _ in found]
    # OpenCV wants positive scores.
    scores = [detection.logit + 100 for detection in found]
    return [found[index] for index in cv2.dnn.NMSBoxes(sized, scores, 0.0, SAME_FACE_OVERLAP)]
