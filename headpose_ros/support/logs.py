"""Keeps other libraries' chatter from burying our own messages."""

import os

import cv2


def quieten_opencv() -> None:
    """Unless the user has set their levels."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if "OPENCV_LOG_LEVEL" not in os.environ:
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)
