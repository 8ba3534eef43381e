"""Draws in a frame's own pixels and colours, on the frame or on one of its planes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

Point = tuple[float, float]
Colour = tuple[int, ...]
# From a BGR colour to its value in the image that is drawn on.
Ink = Callable[[Any], Any]
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class Pen:
    def __init__(self, image: np.ndarray, ink: Ink, scale: float) -> None:
        self._image, self._ink, self._scale = image, ink, scale

    def _at(self, point: Point) -> tuple[int, int]:
        return round(point[0] * self._scale), round(point[1] * self._scale)

    def _length(self, pixels: float) -> int:
        return max(1, round(pixels * self._scale))

    def _style(self, colour: Colour, weight: float) -> tuple[Any, int]:
        return self._ink(colour), self._length(weight)

    def box(self, start: Point, end: Point, colour: Colour, weight: float) -> None:
        cv2.rectangle(self._image, self._at(start), self._at(end), *self._style(colour, weight))

    def line(self, start: Point, end: Point, colour: Colour, weight: float) -> None:
        style = self._style(colour, weight)
        cv2.line(self._image, self._at(start), self._at(end), *style, cv2.LINE_AA)

    def arrow(self, start: Point, end: Point, colour: Colour, weight: float) -> None:
        style = self._style(colour, weight)
        cv2.arrowedLine(self._image, self._at(start), self._at(end), *style, cv2.LINE_AA, 0, 0.2)

    def ring(self, centre: Point, radius: float, colour: Colour, weight: float) -> None:
        style = self._style(colour, weight)
        cv2.circle(self._image, self._at(centre), self._length(radius), *style, cv2.LINE_AA)

    def label(self, text: str, corner: Point, size: float, colour: Colour, above: bool) -> None:
        """Black on `colour`, moved if need be to stay in the frame."""
        weight = max(1, round(size * 1.5))
        (width, height), descent = cv2.getTextSize(text, _FONT, size, weight)
        wide, tall = width + 4, height + descent + 2
        frame_height, frame_width = (side / self._scale for side in self._image.shape[:2])
        left = max(0, min(corner[0], frame_width - wide))
        top = max(0, min(corner[1] - tall if above else corner[1], frame_height - tall))
        corners = self._at((left, top)), self._at((left + wide, top + tall))
        cv2.rectangle(self._image, *corners, self._ink(colour), cv2.FILLED)
        origin, style = self._at((left + 2, top + height + 1)), self._style((0, 0, 0), weight)
        cv2.putText(self._image, text, origin, _FONT, size * self._scale, *style, cv2.LINE_AA)
