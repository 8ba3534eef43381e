"""Photos as people have them: turned by EXIF, gray, transparent, CMYK, 16-bit, huge."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.compressed import check_jpeg_length
from headpose_ros.imaging.frame import Frame, as_frame, converter
from headpose_ros.sources.recording import Report, Shot, refuse

PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".pgm", ".ppm", ".avif", ".heic", ".heif"),
}
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "AVIF", "GIF", "HEIF")
# Pillow refuses twice its own limit, about this many, from the header alone.
MOST_MEGAPIXELS = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6
# A photo is converted this many rows at a time, so that a huge one is not copied over and over.
_STRIP_ROWS = 256
_EXIF_ORIENTATION = 0x0112
# For each value of that tag: whether the stored picture is mirrored, and then its quarter turns
# anticlockwise to upright.
_UPRIGHT = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 1),
    6: (False, 3),
    7: (True, 3),
    8: (False, 1),
}


def read_photo(path: Path) -> Frame:
    if path.suffix.lower() in (".heic", ".heif"):
        from pi_heif import register_heif_opener

        register_heif_opener()
    Image.init()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(
                path, formats=[name for name in _FORMATS if name in Image.OPEN]
            ) as stored:
                if stored.format in ("JPEG", "MPO"):
                    check_jpeg_length(*stored.size, path.stat().st_size)
                return _frame(stored)
    except HeadPoseError as error:
        raise HeadPoseError(f"{path}: {error}") from None
    except Image.DecompressionBombError:
        raise HeadPoseError(f"{path} has over {MOST_MEGAPIXELS} megapixels. Shrink it.") from None
    except Image.UnidentifiedImageError:
        raise HeadPoseError(
            f"{path} is not a photo that can be read. Save it as JPEG or PNG."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or error
        raise HeadPoseError(
            f"Cannot read {path}: {cause}. Check the path, or copy it again."
        ) from None


def _strip_pixels(strip: Image.Image) -> np.ndarray:
    if strip.mode.startswith(("I", "F")):
        return np.nan_to_num(np.asarray(strip, np.float32))
    if strip.mode.endswith("A") or "transparency" in strip.info:
        # What is transparent may hold any pixels, and must not be seen.
        strip = Image.alpha_composite(Image.new("RGBA", strip.size, "gray"), strip.convert("RGBA"))
    return np.asarray(strip if strip.mode in ("L", "RGB") else strip.convert("RGB"))


def _frame(photo: Image.Image) -> Frame:
    photo.load()
    mirrored, turns = _UPRIGHT.get(photo.getexif().get(_EXIF_ORIENTATION, 1), (False, 0))
    width, height = photo.size
    sample = _strip_pixels(photo.crop((0, 0, 1, 1)))
    size = (width, height) if turns % 2 else (height, width)
    pixels = np.empty((*size, *sample.shape[2:]), sample.dtype)
    as_stored = np.rot90(pixels, -turns)
    if mirrored:
        as_stored = as_stored[:, ::-1]
    for top in range(0, height, _STRIP_ROWS):
        bottom = min(top + _STRIP_ROWS, height)
        as_stored[top:bottom] = _strip_pixels(photo.crop((0, top, width, bottom)))
    if pixels.dtype == np.float32:
        np.maximum(pixels, 0, out=pixels)
        pixels *= 65535 / max(float(pixels.max()), 1e-6)
        return as_frame(pixels.astype(np.uint16))
    if pixels.ndim == 2:
        return as_frame(pixels)
    return Frame(pixels, converter(cv2.COLOR_RGB2GRAY), converter(cv2.COLOR_RGB2BGR))


@dataclass(frozen=True)
class Photo:
    path: Path

    def length(self) -> int:
        return 1

    def rate(self) -> float:
        return 1.0

    def shots(self, report: Report = refuse) -> Iterator[Shot]:
        yield Shot(number=0, nanoseconds=0, frame=read_photo(self.path))


@dataclass(frozen=True)
class PhotoSequence:
    """A folder's photos as the frames of one video."""

    path: Path
    files: tuple[Path, ...]
    frames_a_second: float

    def length(self) -> int:
        return len(self.files)

    def rate(self) -> float:
        return self.frames_a_second

    def shots(self, report: Report = refuse) -> Iterator[Shot]:
        for number, file in enumerate(self.files):
            try:
                frame = read_photo(file)
            except HeadPoseError as error:
                report(str(error))
                continue
            nanoseconds = round(1e9 * number / self.frames_a_second)
            yield Shot(number=number, nanoseconds=nanoseconds, frame=frame)
