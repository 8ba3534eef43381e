"""Notices a cut from one scene to another, and whether a head looks as it did before it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from headpose_ros.detection.sighting import Sighting
from headpose_ros.imaging.frame import Frame
from headpose_ros.imaging.view import Scene, aim, crop

THUMBNAIL_PIXELS = 130
# Between frames that are farther apart, as in a time lapse, anything may change without a cut.
LONGEST_STEP_SECONDS = 0.6
# A cut changes the picture by this many gray levels, and this many times the last frame's change.
LEAST_CHANGE, ABRUPTNESS = 4.0, 2.0
# And it changes this share of it. Before a bare wall, one head that moves is the whole pattern.
LEAST_SHARE = 1 / 3
# Correlations above which two pictures are of one scene, and two likenesses of one head.
SAME_SCENE, SAME_HEAD = 0.75, 0.75
# A likeness is far too coarse to recognise anyone: this many pixels, over this many eye spans.
LIKENESS_PIXELS, LIKENESS_SPANS = 16, 4.0


class Cuts:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._change = 0.0

    def is_cut(self, frame: Frame) -> bool:
        """Give it every frame. A change of light is no cut, since it keeps the pattern."""
        last, usual = self._last, self._change
        step = math.sqrt(frame.width * frame.height / THUMBNAIL_PIXELS)
        self._last = thumbnail = frame.shrunk(step).pixels
        if last is None or last.shape != thumbnail.shape:
            return False
        self._change = cv2.norm(last, thumbnail, cv2.NORM_L1) / last.size
        if self._change < max(LEAST_CHANGE, ABRUPTNESS * usual):
            return False
        changed = np.mean(cv2.absdiff(last, thumbnail) > LEAST_CHANGE)
        return bool(changed > LEAST_SHARE) and _correlation(last, thumbnail) < SAME_SCENE


def likeness(scene: Scene, sighting: Sighting) -> np.ndarray:
    """The head and what is just around it."""
    view = aim(sighting.centre, LIKENESS_SPANS / sighting.distance, scene.mount)
    return crop(scene.frame, scene.camera, view, LIKENESS_PIXELS)


def are_alike(first: np.ndarray, second: np.ndarray) -> bool:
    return _correlation(first, second) > SAME_HEAD


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """0 if either is blank."""
    a, b = (first - first.mean()).ravel(), (second - second.mean()).ravel()
    return float(a @ b) / max(math.sqrt((a @ a) * (b @ b)), 1e-9)
