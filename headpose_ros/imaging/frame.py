"""A frame, left in whatever encoding it came in. Only the pixels asked for are converted."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging import tones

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

    def repeats(self, other: Frame) -> bool:
        """Whether it is the very same picture. A live sensor's noise never gives that."""
        ours, theirs = self._pixels, other._pixels
        if ours.shape != theirs.shape:
            return False
        # One row nearly always settles it.
        middle = len(ours) // 2
        return ours[middle].tobytes() == theirs[middle].tobytes() and np.array_equal(ours, theirs)

    def _stored(self, step: float) -> tuple[np.ndarray, int]:
        """Pixels that are fine enough for `step`, and how many frame pixels each one spans."""
        return self._pixels, 1

    def shrunk(self, step: float) -> Patch:
        """The whole frame. It reads four pixels for each one that it gives, whatever the size."""
        pixels, stride = self._stored(step)
        height, width = pixels.shape[:2]
        size = max(1, round(width * stride / step)), max(1, round(height * stride / step))
        step_x, step_y = stride * width / size[0], stride * height / size[1]
        gray = self._gray(pixels, size)
        return Patch(gray, step_x / 2 - 0.5, step_y / 2 - 0.5, step_x, step_y)

    def patch(self, bounds: Bounds, step: int) -> Patch:
        """The part of `bounds` inside the frame (or the nearest edge), averaged over `step` pixels.

        `step` is a power of two. No more than 16 pixels are read for each one that is given.
        """
        pixels, stride = self._stored(step)
        height, width = pixels.shape[:2]
        block = min(step // stride, 1 << min(height, width).bit_length() - 1)
        step = block * stride
        # Blocks lie on a fixed grid, so that a crop does not shimmer as it moves.
        x0, x1 = _blocks(bounds[0] / step, bounds[2] / step, width // block)
        y0, y1 = _blocks(bounds[1] / step, bounds[3] / step, height // block)
        region = pixels[y0 * block : y1 * block, x0 * block : x1 * block]
        if block > 2:
            gray = cv2.resize(
                self._gray(region, (2 * (x1 - x0), 2 * (y1 - y0))), (x1 - x0, y1 - y0)
            )
        else:
            gray = self._gray(region, (x1 - x0, y1 - y0))
        return Patch(gray, (x0 + 0.5) * step - 0.5, (y0 + 0.5) * step - 0.5, step, step)

    def _gray(self, region: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        region = self._unpack(region)
        if region.shape[1] > 2 * size[0]:
            return self._to_gray(cv2.resize(region, size))
        # Every pixel is read anyway. Rows that lie together convert twice as fast.
        gray = self._to_gray(region if region.ndim == 2 else np.ascontiguousarray(region))
        return gray if gray.shape[1::-1] == size else cv2.resize(gray, size)


class _WideRangeFrame(Frame):
    """Its `to_gray` keeps 16 bits, and each patch is then exposed for what it holds."""

    def shrunk(self, step: float) -> Patch:
        patch = super().shrunk(step)
        return patch._replace(pixels=tones.evened_out(patch.pixels))

    def patch(self, bounds: Bounds, step: int) -> Patch:
        patch = super().patch(bounds, step)
        return patch._replace(pixels=tones.exposed_for_its_middle(patch.pixels))


def _blocks(low: float, high: float, count: int) -> tuple[int, int]:
    """A range with room to interpolate, and at least four long if `count` allows."""
    # An even start keeps a Bayer pattern's phase.
    first = max(min(int(low) - 1, count - 4), 0) & ~1
    return first, min(max(int(high) + 3, first + 4), count)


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
    sample = np.atleast_3d(pixels[:: 1 + len(pixels) // 64, :: 1 + pixels.shape[1] // 64])[..., :3]

    def native(region: np.ndarray) -> np.ndarray:
        return region.astype(np.uint16, copy=False)

    if tones.is_wide_range(sample):
        return _WideRangeFrame(
            pixels,
            to_gray=to_gray,
            to_bgr=lambda whole: tones.evened_out(to_bgr(native(whole))),
            unpack=lambda region: unpack(native(region)),
        )
    gain = tones.gain_for(int(sample.max()))
    return Frame(
        pixels,
        to_gray=lambda region: cv2.convertScaleAbs(to_gray(region), alpha=gain),
        to_bgr=lambda whole: cv2.convertScaleAbs(to_bgr(native(whole)), alpha=gain),
        unpack=lambda region: unpack(native(region)),
    )
