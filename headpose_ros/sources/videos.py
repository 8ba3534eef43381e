"""Reading and writing video files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.drawing.annotation import fitted
from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.encodings import check_size
from headpose_ros.imaging.frame import as_frame
from headpose_ros.sources.recording import Report, Shot, refuse
from headpose_ros.support.files import atomic_path

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".3gp", ".ogv", ".h264", ".gif"),
}
_CODECS = {".mp4": "mp4v", ".m4v": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
_USUAL_RATE = 30.0
# After this many unreadable frames in a row, the video is taken to have ended.
_MOST_BAD_FRAMES = 30


@dataclass(frozen=True)
class Video:
    path: Path

    @contextmanager
    def _opened(self) -> Iterator[cv2.VideoCapture]:
        if not self.path.is_file():
            raise HeadPoseError(f"{self.path} does not exist, or is not a file. Check the path.")
        # An absolute path cannot be mistaken for a protocol.
        capture = cv2.VideoCapture(str(self.path.resolve()), cv2.CAP_FFMPEG)
        try:
            # FFmpeg would play a text file, as a terminal would show it.
            if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(
                *"ansi"
            ):
                raise HeadPoseError(
                    f"{self.path} is not a video that can be read, or is cut before its index. "
                    "Copy it again, or convert it to MP4."
                )
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            yield capture
        finally:
            capture.release()

    def length(self) -> int:
        with self._opened() as capture:
            return max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def rate(self) -> float:
        with self._opened() as capture:
            return _rate(capture)

    def shots(self, report: Report = refuse) -> Iterator[Shot]:
        with self._opened() as capture:
            rate, promised = _rate(capture), capture.get(cv2.CAP_PROP_FRAME_COUNT)
            number, stamp, bad, skipped = 0, -1 / rate, 0, 0
            while bad < _MOST_BAD_FRAMES:
                image = capture.read()[1]
                if image is None:
                    bad += 1
                    continue
                check_size(image.shape[1], image.shape[0])
                # A raw stream has no timestamps, and old OpenCV gives none for the last frames.
                stated = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                stamp = stated if stated > stamp else stamp + 1 / rate
                yield Shot(number, stamp, as_frame(image))
                number, skipped, bad = number + 1, skipped + bad, 0
        if not number:
            raise HeadPoseError(
                f"{self.path} has no frame that can be read. Convert it to MP4 (H.264)."
            )
        # Some containers only estimate their length, from a sound track that may run on.
        if number < promised and stamp < promised / rate - 0.6:
            report(
                f"{self.path} is cut short: it ends at {stamp:.1f} of {promised / rate:.1f} "
                "s. Copy it again."
            )
        elif skipped:
            report(f"{self.path} is damaged: {skipped} frames could not be read. Copy it again.")


def _rate(capture: cv2.VideoCapture) -> float:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0 < rate < 1000 else _USUAL_RATE


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _CODECS:
        raise HeadPoseError(f"Cannot write a video named {path}. End it in {', '.join(_CODECS)}.")


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """The video takes its first frame's size. With no frame, there is no file."""
    check_video_name(path)
    with ExitStack() as stack:
        writer: cv2.VideoWriter | None = None
        size = (0, 0)

        def write(image: np.ndarray) -> None:
            nonlocal writer, size
            if writer is None:
                size = image.shape[1], image.shape[0]
                partial = stack.enter_context(atomic_path(path))
                codec = cv2.VideoWriter.fourcc(*_CODECS[path.suffix.lower()])
                writer = cv2.VideoWriter(
                    str(partial.resolve()), cv2.CAP_FFMPEG, codec, round(rate, 2), size
                )
                stack.callback(writer.release)
                if not writer.isOpened():
                    raise HeadPoseError(
                        f"Cannot write {path}. Check the folder, or try a name in .avi."
                    )
            writer.write(image if image.shape[1::-1] == size else fitted(image, size))

        yield write
