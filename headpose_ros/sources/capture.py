"""Frames as they happen, from a device, a stream, a GStreamer pipeline or a file."""

from __future__ import annotations

import itertools
import logging
import math
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from headpose_ros.errors import HeadPoseError
from headpose_ros.imaging.frame import Frame, as_frame
from headpose_ros.sources.photos import PHOTO_SUFFIXES, read_photo
from headpose_ros.sources.videos import Video

_log = logging.getLogger(__name__)
PHOTO_RATE = 10.0
RETRY_SECONDS = 0.5
PIPELINE_START_SECONDS = 10.0
# Bounds how long a silent stream can keep a stop waiting.
_TIMEOUTS = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 5000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 2000]


def has_gstreamer() -> bool:
    return bool(re.search(r"GStreamer:\s+YES", cv2.getBuildInformation()))


class Capture:
    """`frames` gives a file at its own rate, and waits for a live source that is away."""

    def __init__(self, source: str) -> None:
        self._source, self._path = source, Path(source).expanduser()
        # Passwords in URLs and pipelines stay out of logs.
        self.name = re.sub(r"(?<=://)[^/\s]*@|(?<=user-pw=)\S+|(?<=\?)\S+", "***", source)
        is_file = len(source) < 255 and self._path.is_file()
        self._is_pipeline = "!" in source and not is_file and not re.match(r"\w+://", source)
        is_device = source.isdecimal() or source.startswith("/dev/")
        self.is_live = is_device or self._is_pipeline or (not is_file and "://" in source)
        self.rate = PHOTO_RATE
        self._photo: Frame | None = None
        self._opened: cv2.VideoCapture | None = None
        self._stopped = threading.Event()
        if self._is_pipeline:
            self._opened = self._open_pipeline()
        elif not self.is_live and self._path.suffix.lower() in PHOTO_SUFFIXES:
            self._photo = read_photo(self._path)
        elif not self.is_live:
            self.rate = Video(self._path).rate()

    def _open_pipeline(self) -> cv2.VideoCapture:
        if not has_gstreamer():
            raise HeadPoseError(
                "source is a GStreamer pipeline, but this OpenCV has no GStreamer. Uninstall pip's "
                "opencv-python, which hides the system's."
            )
        # Given a pipeline with a misspelt element, OpenCV waits for ever for its first frame.
        opened: list[cv2.VideoCapture] = []
        opener = threading.Thread(target=lambda: opened.append(self._open()), daemon=True)
        opener.start()
        opener.join(PIPELINE_START_SECONDS)
        if not opened or not opened[0].isOpened():
            raise HeadPoseError(
                f"The pipeline '{self.name}' does not start. Try it in gst-launch-1.0."
            )
        return opened[0]

    def _open(self) -> cv2.VideoCapture:
        if self._is_pipeline:
            sink = " ! videoconvert ! video/x-raw,format=BGR ! appsink drop=true max-buffers=1"
            return cv2.VideoCapture(
                self._source + sink * ("appsink" not in self._source), cv2.CAP_GSTREAMER
            )
        if "://" in self._source:
            return cv2.VideoCapture(self._source, cv2.CAP_FFMPEG, _TIMEOUTS)
        if self._source.isdecimal():
            return cv2.VideoCapture(min(int(self._source), 999))
        return cv2.VideoCapture(self._source)

    def stop(self) -> None:
        """Ends `frames`, from any thread."""
        self._stopped.set()

    def frames(self, loop: bool, wait: bool = True) -> Iterator[Frame]:
        """Without `wait`, a live source that is away is an error."""
        return self._live(wait) if self.is_live else self._paced(loop)

    def _live(self, wait: bool) -> Iterator[Frame]:
        reported = False
        while not self._stopped.is_set():
            opened, self._opened = self._opened or self._open(), None
            try:
                while not self._stopped.is_set() and (image := opened.read()[1]) is not None:
                    if reported:
                        _log.info("The source '%s' is back.", self.name)
                    reported = False
                    yield as_frame(image)
            finally:
                opened.release()
            problem = (
                f"The source '{self.name}' gives no frames. Check that it is plugged in and free."
            )
            if not wait and not self._stopped.is_set():
                raise HeadPoseError(problem)
            if not self._stopped.wait(RETRY_SECONDS) and not reported:
                _log.error("%s It is opened again as soon as it can be.", problem)
                reported = True

    def _paced(self, loop: bool) -> Iterator[Frame]:
        due = time.monotonic()
        for _ in itertools.count() if loop else range(1):
            before = math.inf
            for stamp, frame in self._timed():
                gap = stamp - before if stamp > before else 1 / self.rate
                # After a stall the file goes on from where it was, and does not rush to catch up.
                due, before = max(due + gap, time.monotonic() - gap / 2), stamp
                if self._stopped.wait(max(due - time.monotonic(), 0)):
                    return
                yield frame

    def _timed(self) -> Iterator[tuple[float, Frame]]:
        if self._photo:
            return ((index / PHOTO_RATE, self._photo) for index in range(int(2 * PHOTO_RATE)))
        return ((shot.stamp, shot.frame) for shot in Video(self._path).shots(lambda problem: None))
