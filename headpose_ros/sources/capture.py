"""Frames as they happen, from a device, a stream, a GStreamer pipeline or a file."""

from __future__ import annotations

import itertools
import logging
import math
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.frame import Frame, as_frame
from headpose_ros.settings.parameters import NodeSettings
from headpose_ros.sources.photos import PHOTO_SUFFIXES, read_photo
from headpose_ros.sources.videos import Video
from headpose_ros.support.secrecy import is_url, public_name

_log = logging.getLogger(__name__)
PHOTO_RATE = 10.0
RETRY_SECONDS = 0.5
PIPELINE_START_SECONDS = 10.0
# Bounds how long a silent stream can keep a stop waiting.
_TIMEOUTS = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 5000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 2000]
# OpenCV would hand over NV12, I420 and YUY2 as they are, with no word of their layout.
_CONVERSION = "videoconvert ! video/x-raw,format={BGR,BGRx,GRAY8,GRAY16_LE}"
_SINK = "appsink drop=true max-buffers=1"


class DeviceMode(NamedTuple):
    """What a device is asked for. Its driver gives the nearest that it has."""

    width: int = 640
    height: int = 480
    rate: float = 30.0


def _with_sink(pipeline: str) -> str:
    converted, sinks = re.subn(r"!\s*appsink\b", f"! {_CONVERSION} ! appsink", pipeline, count=1)
    return converted if sinks else f"{pipeline} ! {_CONVERSION} ! {_SINK}"


def _open_device(device: int | str, mode: DeviceMode) -> cv2.VideoCapture:
    # Left to choose, OpenCV takes GStreamer and the largest raw mode: often 1080p at 6 Hz.
    opened = cv2.VideoCapture(device, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
    if mode.width * mode.height > DeviceMode().width * DeviceMode().height:
        # USB 2 cannot carry larger frames raw at a useful rate.
        opened.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    properties = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS
    for name, value in zip(properties, mode):
        opened.set(name, value)
    if opened.isOpened():
        _log.info("The device %s gives %dx%d at %g Hz.", device, *map(opened.get, properties))
    return opened


def has_gstreamer() -> bool:
    return bool(re.search(r"GStreamer:\s+YES", cv2.getBuildInformation()))


class Capture:
    """`frames` gives a file at its own rate, and waits for a live source that is away."""

    def __init__(
        self,
        source: str,
        mode: DeviceMode | None = None,
        calibrated_size: tuple[int, int] | None = None,
    ) -> None:
        self._source, self._path = source, Path(source).expanduser()
        self._mode, self._video = mode or DeviceMode(), Video(self._path, calibrated_size)
        is_file = os.path.isfile(self._path)
        self._is_stream = not is_file and is_url(source)
        self._is_pipeline = not is_file and not self._is_stream and "!" in source
        is_device = source.isdecimal() or (source.startswith("/dev/") and not is_file)
        self.is_live = is_device or self._is_pipeline or self._is_stream
        # What may be logged.
        self.name = source
        if self._is_stream:
            self.name = public_name(source)
        elif self._is_pipeline or (not is_file and "://" in source):
            self.name = re.split(r"[\s!]", source.strip())[0].partition("://")[0] + " ! ..."
            self._is_pipeline = self.is_live = True
        self.rate = PHOTO_RATE
        self._photo: Frame | None = None
        self._opened: cv2.VideoCapture | None = None
        self._stopped = threading.Event()
        if self._is_pipeline:
            self._opened = self._open_pipeline()
        elif not self.is_live and self._path.suffix.lower() in PHOTO_SUFFIXES:
            self._photo = read_photo(self._path)
        elif not self.is_live:
            self.rate = self._video.rate()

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
            return cv2.VideoCapture(_with_sink(self._source), cv2.CAP_GSTREAMER)
        if self._is_stream:
            return cv2.VideoCapture(self._source.strip(), cv2.CAP_FFMPEG, _TIMEOUTS)
        is_number = self._source.isdecimal()
        return _open_device(min(int(self._source), 999) if is_number else self._source, self._mode)

    def stop(self) -> None:
        """Ends `frames`, from any thread."""
        self._stopped.set()

    def frames(self, loop: bool, wait: bool = True, catch_up: bool = False) -> Iterator[Frame]:
        """Without `wait`, a live source that is away is an error.

        After a stall a file goes on at its own rate, or with `catch_up`, hurries to end on time.
        """
        return self._live(wait) if self.is_live else self._paced(loop, catch_up)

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

    def _paced(self, loop: bool, catch_up: bool) -> Iterator[Frame]:
        due = time.monotonic()
        for _ in itertools.count() if loop else range(1):
            before = math.inf
            for stamp, frame in self._timed():
                gap = stamp - before if stamp > before else 1 / self.rate
                due, before = due + gap, stamp
                if not catch_up:
                    due = max(due, time.monotonic() - gap / 2)
                if self._stopped.wait(max(due - time.monotonic(), 0)):
                    return
                yield frame

    def _timed(self) -> Iterator[tuple[float, Frame]]:
        if self._photo:
            return ((index / PHOTO_RATE, self._photo) for index in range(int(2 * PHOTO_RATE)))
        return ((shot.stamp, shot.frame) for shot in self._video.shots(lambda problem: None))


def capture_for(settings: NodeSettings, camera: Camera | None) -> Capture:
    """A device is asked for the size of its calibration, unless the settings give another."""
    usual = DeviceMode()
    size = (camera.width, camera.height) if camera and camera.width else None
    width, height = size or (usual.width, usual.height)
    mode = DeviceMode(
        width=settings.source_width or width,
        height=settings.source_height or height,
        rate=settings.source_rate,
    )
    return Capture(settings.source, mode, calibrated_size=size)
