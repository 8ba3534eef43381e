"""A frame, left in whatever encoding it came in. Only the pixels asked for are converted."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.errors import HeadPoseError

Convert = Callable[[np.ndarray], np.ndarray]
Bounds = tuple[float, float, float, float]


def unchanged(pixels: np.ndarray) -> np.ndarray:
    return pixels


def converter(code: int) -> Convert:
    return partial(cv2.cvtColor, code=code)


class Patch(NamedTuple):
    """Part of a frame. Pixel (i, j) lies at (x + i * step_x, y + j * step_y) in the frame."""

    pixels: np.ndarray
    x: float
    y: float
    step_x: float
    step_y: float


class Frame:
    """`unpack` makes a region fit to interpolate; `to_gray` makes it 8-bit gray, once shrunk."""

    def __init__(
        self,
        pixels: np.ndarray,
        to_gray: Convert = unchanged,
        to_bgr: Convert = unchanged,
        unpack: Convert = unchanged,
    ) -> None:
        self._pixels, self._to_gray, self._to_bgr, self._unpack = pixels, to_gray, to_bgr, unpack
        self.height, self.width = pixels.shape[:2]

    @cached_property
    def bgr(self) -> np.ndarray:
        """The whole frame in colour, for drawing and for models that take colour."""
        return self._to_bgr(self._pixels)

    def colour(self) -> Frame:
        """The same frame, giving BGR patches."""
        return Frame(self.bgr)

    def _stored(self, step: float) -> tuple[np.ndarray, int]:
        """Pixels that are fine enough for `step`, and how many frame pixels each one spans."""
        return self._pixels, 1

    def patch(self, bounds: Bounds, step: float) -> Patch:
        """The part of `bounds` inside the frame (or the nearest edge), shrunk by `step`.

        The cost depends on the patch's size, not the frame's: shrinking reads four pixels for each
        one that it gives. To average more, ask for a finer step and halve the result.
        """
        pixels, stride = self._stored(step)
        height, width = pixels.shape[:2]
        # Even corners keep a Bayer pattern's phase.
        x0 = max(min(int(bounds[0] / stride) - 1, width - 4), 0) & ~1
        y0 = max(min(int(bounds[1] / stride) - 1, height - 4), 0) & ~1
        x1, y1 = max(int(bounds[2] / stride) + 3, x0 + 4), max(int(bounds[3] / stride) + 3, y0 + 4)
        region = self._unpack(pixels[y0:y1, x0:x1])
        rows, columns = region.shape[:2]
        convert = self._to_gray
        if step <= 2 * stride:
            # Every pixel is read anyway. Rows that lie together convert twice as fast.
            region, convert = (
                convert(region if region.ndim == 2 else np.ascontiguousarray(region)),
                unchanged,
            )
        if step > stride:
            size = max(1, round(columns * stride / step)), max(1, round(rows * stride / step))
            region = cv2.resize(region, size)
        step_x, step_y = stride * columns / region.shape[1], stride * rows / region.shape[0]
        x, y = x0 * stride + step_x / 2 - 0.5, y0 * stride + step_y / 2 - 0.5
        return Patch(convert(region), x, y, step_x, step_y)


_ARRAY_CONVERSIONS: dict[int, tuple[Convert, Convert]] = {
    1: (unchanged, converter(cv2.COLOR_GRAY2BGR)),
    3: (converter(cv2.COLOR_BGR2GRAY), unchanged),
    4: (converter(cv2.COLOR_BGRA2GRAY), converter(cv2.COLOR_BGRA2BGR)),
}


def as_frame(image: np.ndarray | Frame) -> Frame:
    """Takes gray, BGR and BGRA arrays of 8 or 16 bits."""
    if isinstance(image, Frame):
        return image
    if not isinstance(image, np.ndarray):
        raise HeadPoseError(
            f"The image is {type(image).__name__}, not an array. Check that it was read."
        )
    channels = {2: 1, 3: image.shape[-1] if image.ndim else 0}.get(image.ndim)
    if channels not in _ARRAY_CONVERSIONS or not image.size:
        raise HeadPoseError(
            f"The image's shape is {image.shape}. Give height x width, with 1, 3 or 4 channels."
        )
    if image.dtype.kind != "u" or image.itemsize > 2:
        raise HeadPoseError(f"The image holds {image.dtype}. Convert it to uint8 or uint16.")
    if image.ndim == 3 and channels == 1:
        image = image[..., 0]
    return frame_of(image, *_ARRAY_CONVERSIONS[channels])


def frame_of(
    pixels: np.ndarray, to_gray: Convert, to_bgr: Convert, unpack: Convert = unchanged
) -> Frame:
    """Adds the scaling that 16-bit pixels need. Sensors often use only 10 or 12 of the bits."""
    if pixels.itemsize == 1:
        return Frame(pixels, to_gray, to_bgr, unpack)
    sample = np.atleast_3d(pixels[:: 1 + len(pixels) // 64, :: 1 + pixels.shape[1] // 64])
    gain = 2.0 ** (8 - max(8, int(sample[..., :3].max()).bit_length()))

    def native(region: np.ndarray) -> np.ndarray:
        return region.astype(np.uint16, copy=False)

    return Frame(
        pixels,
        lambda region: cv2.convertScaleAbs(to_gray(region), alpha=gain),
        lambda whole: cv2.convertScaleAbs(to_bgr(native(whole)), alpha=gain),
        lambda region: unpack(native(region)),
    )
