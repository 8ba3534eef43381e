"""Finds face boxes, with our own detector or with a YuNet file."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from headpose_ros.inference.network import Network
from headpose_ros.perception.frame import Bounds, Frame, Patch

# The frame is shrunk until the smallest wanted face is this many pixels high.
SMALLEST_FACE = 20
STRIDE = 8
# The network knows faces up to about 110 pixels high; each further level finds larger ones.
LEVEL_STEP = 3.5
SMALLEST_LEVEL = 100
# Levels larger than a tile are cut up, so that memory is bounded. Any face fits the overlap.
TILE, TILE_OVERLAP = 1024, 128
# Boxes less likely than this logit are not worth the pose network's opinion.
LEAST_EVIDENCE = -1.0
# The context that a face needs around it.
REGION_MARGIN = 16
_BACKGROUND = 128


class Detector:
    """Boxes are rows of x0, y0, x1, y1 and the logit that it is a face, the surest first."""

    channels = 1

    def __init__(self, network: Network) -> None:
        self.network = network

    def shrunk(self, frame: Frame, min_face_size: float) -> Patch:
        # A narrow, tall frame must not cost more than four square ones.
        width = max(frame.width, math.sqrt(frame.width * frame.height) / 2)
        frame = frame if self.channels == 1 else frame.colour()
        step = max(1.0, min_face_size * width / SMALLEST_FACE)
        return frame.patch((0, 0, frame.width, frame.height), step)

    def detect(
        self,
        shrunk: Patch,
        quarter_turns: int = 0,
        least_evidence: float = LEAST_EVIDENCE,
        region: Bounds | None = None,
    ) -> np.ndarray:
        """`quarter_turns` clockwise make the frame upright; boxes are in the frame as it is.

        With a `region` of `shrunk`, small faces are only looked for there.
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
            levels = [_around(upright, region), *([] if is_small else levels[1:])]
        tiles = [tile for level in levels for tile in self._tiles(level)]
        found = []
        for tile, outputs in zip(tiles, self._run([tile.pixels for tile in tiles])):
            rows = self._decode(outputs, least_evidence)
            if len(rows):
                rows[:, :4] = _to_parent(rows[:, :4], tile)
                found.append(rows)
        if not found:
            return np.empty((0, 5))
        rows = _suppress(np.concatenate(found))
        height, width = upright.shape[:2]
        for _ in range(quarter_turns):
            rows[:, :4] = np.c_[
                rows[:, 1], width - 1 - rows[:, 2], rows[:, 3], width - 1 - rows[:, 0]
            ]
            height, width = width, height
        rows[:, :4] = _to_parent(rows[:, :4], shrunk)
        return rows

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

    def _padded(self, tile: np.ndarray) -> np.ndarray:
        height, width = tile.shape[:2]
        size = self.network.fixed_size or (height + -height % 32, width + -width % 32)
        padded = np.full((1, self.channels, *size), _BACKGROUND, np.uint8)
        padded[0, :, :height, :width] = tile if self.channels == 1 else tile.transpose(2, 0, 1)
        return padded

    def _run(self, tiles: list[np.ndarray]) -> list:
        if self.network.fixed_size:
            return list(self.network.run(np.concatenate([self._padded(tile) for tile in tiles]))[0])
        return [self.network.run(self._padded(tile))[0][0] for tile in tiles]

    def _decode(self, maps: np.ndarray, least_evidence: float) -> np.ndarray:
        rows, columns = np.nonzero(maps[0] > least_evidence)
        if not len(rows):
            return rows
        cells = maps[:, rows, columns].astype(float)
        centres = np.add(cells[1:3], (columns, rows)) * STRIDE + (STRIDE - 1) / 2
        halves = np.exp(cells[3:]) * (STRIDE / 2)
        return np.concatenate([centres - halves, centres + halves, cells[:1]]).T


class YuNetDetector(Detector):
    """The files of libfacedetection.train and of OpenCV's model zoo, of fixed or free size."""

    channels = 3
    # Its scores run lower on faces and higher on other things than ours.
    _EVIDENCE_GAIN = 2.0

    def _levels(self, image: np.ndarray) -> Iterator[Patch]:
        levels = super()._levels(image)
        yield next(levels)
        yield from (level for level in levels if min(level.pixels.shape[:2]) > SMALLEST_LEVEL)

    def _run(self, tiles: list[np.ndarray]) -> list:
        batches = (self._padded(tile).astype(np.float32) for tile in tiles)
        names = self.network.model.output_names
        return [(dict(zip(names, self.network.run(batch))), batch.shape[3]) for batch in batches]

    def _decode(self, maps: tuple[dict, int], least_evidence: float) -> np.ndarray:  # type: ignore[override]
        outputs, width = maps
        found = []
        for stride in (8, 16, 32):
            product = (outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"]).ravel()
            score = np.sqrt(product.clip(1e-8, 0.9999))
            evidence = self._EVIDENCE_GAIN * np.log(score / (1 - score))
            (cells,) = np.nonzero(evidence > least_evidence)
            row, column = np.divmod(cells, width // stride)
            boxes = outputs[f"bbox_{stride}"][0, cells]
            centres, halves = np.c_[column, row] + boxes[:, :2], np.exp(boxes[:, 2:]) / 2
            found.append(
                np.c_[(centres - halves) * stride, (centres + halves) * stride, evidence[cells]]
            )
        return np.concatenate(found)


def make_detector(network: Network) -> Detector:
    return YuNetDetector(network) if network.model.kind == "yunet" else Detector(network)


def _around(image: np.ndarray, region: Bounds) -> Patch:
    """In whole blocks, so that the network meets few different shapes."""
    x0, y0 = (max(int(low) - REGION_MARGIN, 0) // 32 * 32 for low in region[:2])
    x1, y1 = (-(-(int(high) + REGION_MARGIN) // 32) * 32 for high in region[2:])
    return Patch(image[y0:y1, x0:x1], x0, y0, 1.0, 1.0)


def _to_parent(boxes: np.ndarray, patch: Patch) -> np.ndarray:
    return boxes * ((patch.step_x, patch.step_y) * 2) + (patch.x, patch.y) * 2


def _suppress(rows: np.ndarray) -> np.ndarray:
    """Keeps the surest of each group of overlapping boxes."""
    sized = np.concatenate([rows[:, :2], rows[:, 2:4] - rows[:, :2]], axis=1)
    # OpenCV wants positive scores.
    kept = cv2.dnn.NMSBoxes(sized.tolist(), (rows[:, 4] + 100).tolist(), 0.0, 0.3)
    return rows[np.ravel(kept).astype(int)]
