"""One camera's frames from a bag, with the bag's own stamps and CameraInfo."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import camera_info_topic, is_rectified
from headpose_ros.geometry.camera import Camera
from headpose_ros.sources.bag_storage import BagStorage
from headpose_ros.sources.image_messages import (
    COMPRESSED_IMAGE,
    IMAGE,
    RecentDepth,
    frame_from_message,
)
from headpose_ros.sources.recording import Report, Shot, refuse
from headpose_ros.sources.salvage import Record

_log = logging.getLogger(__name__)


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


@dataclass(frozen=True)
class Bag:
    """An empty topic is chosen from the bag."""

    path: Path
    image_topic: str = ""
    info_topic: str = ""
    depth_topic: str = ""

    def _images(self, storage: BagStorage) -> tuple[str, int]:
        """The image topic's name in the bag, and its number of messages."""
        found = {
            topic: count
            for (topic, kind), count in sorted(storage.topics.items())
            if kind in (IMAGE, COMPRESSED_IMAGE) and not topic.endswith("/compressedDepth")
            if _absolute(topic) != _absolute(self.depth_topic)
        }
        chosen = [
            t for t in found if not self.image_topic or _absolute(t) == _absolute(self.image_topic)
        ]
        if len(chosen) == 1:
            return chosen[0], found[chosen[0]]
        if not found:
            raise HeadPoseError(f"{self.path} has no image topic. Record one with the bag.")
        lack = f"no image topic {self.image_topic}" if self.image_topic else "several image topics"
        raise HeadPoseError(f"{self.path} has {lack}. Pick one with --topic: {', '.join(found)}")

    def topic(self) -> str:
        with BagStorage(self.path) as storage:
            return self._images(storage)[0]

    def length(self) -> int:
        with BagStorage(self.path) as storage:
            return self._images(storage)[1]

    def rate(self) -> float:
        with BagStorage(self.path) as storage:
            records = storage.records([self._images(storage)[0]])
            times = [record.nanoseconds for record, _ in zip(records, range(30))]
        span = (times[-1] - times[0]) * 1e-9 if times else 0.0
        return min(max((len(times) - 1) / span, 1.0), 240.0) if span > 0 else 1.0

    def shots(self, report: Report = refuse) -> Iterator[Shot]:
        with BagStorage(self.path) as storage:
            images, _ = self._images(storage)
            names = {_absolute(topic): topic for topic, _ in storage.topics}
            for wanted in filter(None, (self.info_topic, self.depth_topic)):
                if _absolute(wanted) not in names:
                    report(f"{self.path} has no topic {wanted}. Correct the parameter.")
            info = names.get(_absolute(self.info_topic or camera_info_topic(images)), "")
            depth_topic, depth = names.get(_absolute(self.depth_topic), ""), RecentDepth()
            lens = _Lens(storage, is_rectified(images))
            # The first image may have been recorded before the first CameraInfo.
            if first := next(storage.records([info]), None):
                lens.take(first)
            number, bad, cause = -1, 0, ""
            for record in storage.records([images, info, depth_topic]):
                try:
                    if record.topic == info:
                        lens.take(record)
                    elif record.topic == depth_topic:
                        depth.add(storage.message(record))
                    else:
                        number += 1
                        message = storage.message(record)
                        stamp, frame_id = message.header.stamp, message.header.frame_id.lstrip("/")
                        nanoseconds = stamp.sec * 10**9 + stamp.nanosec or record.nanoseconds
                        frame, seconds = frame_from_message(message), nanoseconds / 1e9
                        yield Shot(
                            number,
                            seconds,
                            frame,
                            lens.camera,
                            depth.at(seconds),
                            frame_id,
                            nanoseconds,
                        )
                except HeadPoseError as error:
                    bad, cause = bad + 1, cause or str(error)
            if bad:
                report(f"{self.path}: {bad} messages were passed over. {cause}")
            if storage.damage:
                report(
                    f"{self.path} is cut short or damaged ({storage.damage}). What could "
                    "be read is used."
                )


class _Lens:
    def __init__(self, storage: BagStorage, rectified: bool) -> None:
        self._storage, self._rectified = storage, rectified
        self.camera: Camera | None = None
        self._warned = False

    def take(self, record: Record) -> None:
        try:
            camera = Camera.from_info(self._storage.message(record), self._rectified)
        except HeadPoseError as error:
            if not self._warned:
                _log.warning("Using the field of view in place of %s. %s", record.topic, error)
            camera, self._warned = None, True
        if camera != self.camera:
            self.camera = camera
