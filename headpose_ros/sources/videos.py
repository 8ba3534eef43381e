"""Reading video files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.encodings import check_size
from headpose_ros.imaging.frame import as_frame
from headpose_ros.sources.recording import Report, Shot, refuse

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".3gp", ".ogv", ".h264", ".gif"),
}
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
                yield Shot(number=number, nanoseconds=round(stamp * 1e9), frame=as_frame(image))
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
