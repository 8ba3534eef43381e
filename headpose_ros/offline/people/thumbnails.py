"""Keeps the clearest picture of each person. Only `--thumbnails` calls this."""

from __future__ import annotations

import math
import sqlite3

import cv2
import numpy as np

from headpose_ros.imaging.frame import Frame
from headpose_ros.tracking.head import Head

SIDE = 128
# The picture's side, in sides of the head's box.
MARGIN = 1.4
# A picture is only replaced by one that is this much better, since each costs a conversion.
BETTER = 1.1


def _merit(head: Head) -> float:
    """Large, frontal, sure, and with open eyes."""
    yaw, pitch, _ = map(math.radians, head.angles)
    frontal = (1.1 + math.cos(yaw) * math.cos(pitch)) ** 2
    size = min(head.box[3] - head.box[1], SIDE)
    return float(size * frontal * head.confidence * (0.5 if head.eyes_shut else 1.0))


def _picture(frame: Frame, head: Head) -> bytes:
    x0, y0, x1, y1 = head.box
    side = min(max(round(MARGIN * max(x1 - x0, y1 - y0)), 1), frame.width, frame.height)
    left = min(max(round((x0 + x1 - side) / 2), 0), frame.width - side)
    top = min(max(round((y0 + y1 - side) / 2), 0), frame.height - side)
    square = np.rot90(frame.bgr[top : top + side, left : left + side], -head.rotation // 90)
    small = cv2.resize(np.ascontiguousarray(square), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def keep_thumbnails(database: sqlite3.Connection, frame: Frame, heads: list[Head]) -> None:
    for head in heads:
        kept = database.execute("SELECT merit FROM thumbnails WHERE id = ?", [head.id]).fetchone()
        merit = _merit(head)
        if kept is None or merit > BETTER * kept[0]:
            database.execute(
                "REPLACE INTO thumbnails VALUES (?, ?, ?)", [head.id, merit, _picture(frame, head)]
            )
