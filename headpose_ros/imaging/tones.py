"""From 16 bits to the networks' 8.

Under a camera's own infrared lamp, a glint or a near object can be a hundred times as bright as a
face. No single gain then serves the whole frame.
"""

from __future__ import annotations

import cv2
import numpy as np

# Past this ratio of the brightest level to the typical one, one gain would leave too few levels.
WIDEST_RANGE = 8
# Evening out follows the brightness of this many areas along the frame's long side.
AREAS = 12
_MIDDLE_GRAY = 110


def gain_for(brightest: int) -> float:
    """A power of two, so that it does not change from frame to frame."""
    return 2.0 ** (8 - max(8, brightest.bit_length()))


def is_wide_range(sample: np.ndarray) -> bool:
    # Zero is what a sensor gives outside its field.
    lit = sample[sample > 0]
    return bool(lit.size and lit.max() > max(255, WIDEST_RANGE * np.median(lit)))


def exposed_for_its_middle(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    middle = pixels[height // 4 : height - height // 4, width // 4 : width - width // 4]
    bright = np.percentile(middle[::2, ::2], 75)
    return cv2.convertScaleAbs(pixels, alpha=min(160 / max(bright, 1), 1.0))


def evened_out(pixels: np.ndarray) -> np.ndarray:
    """Each area is exposed for its own typical level."""
    height, width = pixels.shape[:2]
    levels = pixels.astype(np.float32)
    shrink = AREAS / max(height, width)
    size = max(1, round(width * shrink)), max(1, round(height * shrink))
    # In logarithms, a glint hardly moves its area's mean.
    logs = cv2.resize(np.log(levels + _MIDDLE_GRAY), size, interpolation=cv2.INTER_AREA)
    if logs.ndim == 3:
        logs = logs.mean(axis=2)
    typical = np.maximum(np.exp(logs) - _MIDDLE_GRAY, _MIDDLE_GRAY)
    gains = _MIDDLE_GRAY / cv2.resize(typical, (width, height))
    return cv2.convertScaleAbs(levels * (gains if pixels.ndim == 2 else gains[..., None]))
