"""Runs the node as a process."""

from __future__ import annotations

import logging
import re
import signal
import threading
from collections.abc import Sequence
from typing import Any

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from headpose_ros.errors import HeadPoseError
from headpose_ros.ros.node import HeadPoseNode
from headpose_ros.ros.transport import own_transport
from headpose_ros.support.allocator import keep_large_buffers


class _RosLog(logging.Handler):
    """Passes the library's log on to the node's."""

    def __init__(self, logger: Any) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each line of code that logs.
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())


def _init(arguments: Sequence[str]) -> None:
    try:
        rclpy.init(args=["headpose", *arguments], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = re.sub(r",? at \S+:\d+", "", " ".join(str(error).split()))
        hint = (
            "Write a list's numbers all with a decimal point."
            if "same type" in cause
            else "Correct it."
        )
        raise HeadPoseError(
            f"ROS refuses the arguments or the parameter file: {cause}. {hint}"
        ) from None


def run(arguments: Sequence[str]) -> int:
    # With rclpy's own handlers the context would go away in the middle of a frame.
    interrupted = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    keep_large_buffers()
    # OpenCV's workers cost more to wake than they save on crops.
    cv2.setNumThreads(1)
    _init(arguments)
    try:
        with own_transport() as transport:
            node = HeadPoseNode(transport)
        library_log = logging.getLogger("headpose_ros")
        library_log.addHandler(_RosLog(node.get_logger()))
        library_log.setLevel(logging.INFO)
        library_log.propagate = False
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            started = node.start()
            while started and not interrupted.is_set() and not node.finished:
                executor.spin_once()
        finally:
            node.on_shutdown()
            executor.shutdown()
            node.destroy_node()
    finally:
        rclpy.shutdown()
    return 0 if started else 1
