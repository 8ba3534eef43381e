"""Draws on a decoded frame's Y, U and V. Going through BGR would cost more than encoding does."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from headpose_ros.drawing.annotation import draw
from headpose_ros.geometry.camera import Camera
from headpose_ros.sources.recording import Decoded, Shot
from headpose_ros.tracking.head import Head

# FFmpeg's numbers.
_BT709, _UNSPECIFIED, _BT470BG, _BT601 = 1, 2, 5, 6
_LIMITED_RANGE, _FULL_RANGE = 1, 2
_PLANAR_420 = ("yuv420p", "yuvj420p")


class Colours(NamedTuple):
    """What a video's numbers mean, as its header tells a player."""

    space: int = _BT601
    range: int = _LIMITED_RANGE
    primaries: int = _UNSPECIFIED
    curve: int = _UNSPECIFIED

    def converted(self, bgr_frame: Any) -> Any:
        space = "ITU709" if self.space == _BT709 else "ITU601"
        return bgr_frame.reformat(
            format="yuv420p", dst_colorspace=space, dst_color_range=self.range
        )

    def ink(self, plane: int, bgr: tuple) -> int:
        blue, green, red = bgr
        of_red, of_blue = (0.2126, 0.0722) if self.space == _BT709 else (0.299, 0.114)
        luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
        is_full = self.range == _FULL_RANGE
        if plane == 0:
            return round(luma if is_full else 16 + luma * 219 / 255)
        value, share = (blue, of_blue) if plane == 1 else (red, of_red)
        chroma = (value - luma) / (2 - 2 * share)
        return round(128 + (chroma if is_full else chroma * 224 / 255))


def plain_colours(shot: Shot) -> Colours | None:
    """None unless the shot's planes can be encoded as they are."""
    frame = shot.decoded and shot.decoded.frame
    if not frame or frame.format.name not in _PLANAR_420:
        return None
    is_even = not any(
        n % 2 for n in (frame.width, frame.height, shot.frame.width, shot.frame.height)
    )
    if not is_even or frame.colorspace not in (_BT709, _UNSPECIFIED, _BT470BG, _BT601):
        return None
    is_full = frame.color_range == _FULL_RANGE or frame.format.name == "yuvj420p"
    return Colours(
        space=int(frame.colorspace),
        range=_FULL_RANGE if is_full else _LIMITED_RANGE,
        # Older releases of PyAV do not tell.
        primaries=int(getattr(frame, "color_primaries", _UNSPECIFIED)),
        curve=int(getattr(frame, "color_trc", _UNSPECIFIED)),
    )


def _pixels(plane: Any) -> np.ndarray:
    return np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))


def annotated_planes(
    decoded: Decoded, size: tuple[int, int], heads: list[Head], camera: Camera, colours: Colours
) -> Any:
    """A new frame of `size`, since the decoder still predicts from its own."""
    frame = type(decoded.frame)(*size, "yuv420p")
    for number, (source, plane) in enumerate(zip(decoded.frame.planes, frame.planes)):
        pixels, stored = _pixels(plane), _pixels(source)
        pixels[:] = decoded.display.apply(stored)
        ink = partial(colours.ink, number)
        draw(pixels, heads, camera, ink=ink, scale=0.5 if number else 1.0)
    return frame
