"""Photos as people have them: turned by EXIF, gray, transparent, CMYK, 16-bit, huge."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.frame import Frame, as_frame, converter
from headpose_ros.sources.recording import Report, Shot, refuse

PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".pgm", ".ppm", ".avif", ".heic", ".heif"),
}
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "AVIF", "GIF")
# Pillow refuses twice its own limit, about this many, from the header alone.
MOST_MEGAPIXELS = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6


def read_photo(path: Path) -> Frame:
    Image.init()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(
                path, formats=[name for name in _FORMATS if name in Image.OPEN]
            ) as stored:
                return _frame(ImageOps.exif_transpose(stored))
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


def _frame(photo: Image.Image) -> Frame:
    if photo.mode.startswith(("I", "F")):
        levels = np.nan_to_num(np.asarray(photo, np.float32))
        return as_frame(cv2.convertScaleAbs(levels, alpha=255 / max(float(levels.max()), 1e-6)))
    if photo.mode == "L":
        return as_frame(np.asarray(photo))
    if photo.mode.endswith("A") or "transparency" in photo.info:
        # What is transparent may hold any pixels, and must not be seen.
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "gray"), photo.convert("RGBA"))
    rgb = np.asarray(photo if photo.mode == "RGB" else photo.convert("RGB"))
    return Frame(rgb, converter(cv2.COLOR_RGB2GRAY), converter(cv2.COLOR_RGB2BGR))


@dataclass(frozen=True)
class Photo:
    path: Path

    def length(self) -> int:
        return 1

    def rate(self) -> float:
        return 1.0

    def shots(self, report: Report = refuse) -> Iterator[Shot]:
        yield Shot(0, 0.0, read_photo(self.path))
