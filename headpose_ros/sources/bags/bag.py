"""One camera's frames from a bag, with the bag's own stamps and CameraInfo."""

from __future__ import annotations

import itertools
import os
import statistics
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import camera_info_topic, is_rectified
from headpose_ros.sources.bags.recorded_tf import RecordedTf, is_static, tf_topics
from headpose_ros.sources.bags.storage import BagStorage
from headpose_ros.sources.bags.video_topics import DEFINITIONS, VideoDecoder, header_of, video_codec
from headpose_ros.sources.image_messages import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    IMAGE,
)
from headpose_ros.sources.lens import Lens
from headpose_ros.sources.pairing import Arrival, Pairing
from headpose_ros.sources.recording import Report, Shot, refuse
from headpose_ros.support.tally import Tally

# Seconds since 1970. A simulator's clock starts at zero, and its camera may well repeat a picture.
EARLIEST_REAL_TIME = 1e9
# Each publisher of static transforms sends one message.
MOST_EARLY_STATIC = 100


class _Topics(NamedTuple):
    """As the bag spells them. Empty where it has none."""

    images: str
    info: str
    depth: str


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _frame_of(storage: BagStorage, topic: str) -> str | None:
    with suppress(HeadPoseError):
        for record in storage.records([topic]):
            return header_of(storage.message(record)).frame_id.lstrip("/")
    return None


def _info_of_the_same_frame(storage: BagStorage, images: str) -> str:
    """Of the CameraInfo topics in the images' frame, the one whose name is most like theirs."""
    topics = [topic for topic, kind in storage.topics if kind == CAMERA_INFO]
    frame = _frame_of(storage, images) if topics else None
    likeness = {
        topic: len(os.path.commonpath([_absolute(topic), _absolute(images)]))
        for topic in topics
        if frame and _frame_of(storage, topic) == frame
    }
    best = [topic for topic in likeness if likeness[topic] == max(likeness.values())]
    return best[0] if len(best) == 1 else ""


@dataclass(frozen=True)
class Bag:
    """An empty topic is chosen from the bag."""

    path: Path
    image_topic: str = ""
    info_topic: str = ""
    depth_topic: str = ""
    frozen_seconds: float = 0.0
    # The tf frames whose poses each shot should have, and the frame of images that name none.
    tf_frames: tuple[str, ...] = ()
    default_frame_id: str = ""

    def _images(self, storage: BagStorage) -> tuple[str, int]:
        """The image topic's name in the bag, and its number of messages."""
        found = {
            topic: count
            for (topic, kind), count in sorted(storage.topics.items())
            if kind in (IMAGE, COMPRESSED_IMAGE, *DEFINITIONS)
            and not topic.endswith("/compressedDepth")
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
        if span <= 0:
            return 1.0
        rate = min((len(times) - 1) / span, 240.0)
        # One pause among the first frames does not make it a time-lapse.
        usual_gap = statistics.median(b - a for a, b in itertools.pairwise(times)) * 1e-9
        return rate if usual_gap > 1 else max(rate, 1.0)

    def shots(self, report: Report = refuse) -> Iterator[Shot]:
        with BagStorage(self.path) as storage:
            images, _ = self._images(storage)
            names = {_absolute(topic): topic for topic, _ in storage.topics}
            for wanted in filter(None, (self.info_topic, self.depth_topic)):
                if _absolute(wanted) not in names:
                    report(f"{self.path} has no topic {wanted}. Correct the parameter.")
            info = names.get(_absolute(self.info_topic or camera_info_topic(images)), "")
            if not info and not self.info_topic:
                info = _info_of_the_same_frame(storage, images)
            depth = names.get(_absolute(self.depth_topic), "")
            yield from self._paired(storage, _Topics(images, info, depth), report)
            if storage.damage:
                report(
                    f"{self.path} is cut short or damaged ({storage.damage}). What could "
                    "be read is used."
                )

    def _paired(self, storage: BagStorage, topics: _Topics, report: Report) -> Iterator[Shot]:
        ready: list[Shot] = []
        doubts: list[str] = []
        damaged, tf = Tally(), RecordedTf()

        def deliver(shot: Shot) -> None:
            ready.append(shot._replace(doubts=tuple(doubts)))
            doubts.clear()

        lens = Lens.on_topic(topics.info, is_rectified(topics.images))
        pairing = Pairing(
            lens,
            deliver,
            doubts.append,
            depth_topic=topics.depth,
            default_frame_id=self.default_frame_id,
            transforms=tf.tree,
        )
        pairing.tf_frames = self.tf_frames
        of_tf = tf_topics(storage.topics, topics.images) if self.tf_frames else []
        decoder: VideoDecoder | None = None
        has_clock = any(_absolute(topic) == "/clock" for topic, _ in storage.topics)
        # The first image may have been recorded before the first CameraInfo, and before the
        # static transforms, which a live node gets at once. Of those, the earliest must win.
        early = list(itertools.islice(storage.records([topics.info]), 1))
        if static := [topic for topic in of_tf if is_static(topic)]:
            early += reversed(list(itertools.islice(storage.records(static), MOST_EARLY_STATIC)))
        for record in itertools.chain(early, storage.records([*topics, *of_tf])):
            arrival = Arrival(record.nanoseconds, record.nanoseconds / 1e9)
            is_simulated = has_clock or arrival.seconds < EARLIEST_REAL_TIME
            pairing.frozen_seconds = 0.0 if is_simulated else self.frozen_seconds
            try:
                message = storage.message(record)
                if record.topic == topics.info:
                    lens.add(message, arrival.seconds)
                elif record.topic in of_tf:
                    tf.add(message, is_static(record.topic))
                elif record.topic == topics.depth:
                    pairing.add_depth(message, arrival)
                elif codec := video_codec(message):
                    decoder = decoder or VideoDecoder(codec)
                    for header, frame in decoder.decode(message):
                        pairing.add_frame(frame, arrival, header)
                else:
                    pairing.add_image(message, arrival)
            except HeadPoseError as error:
                damaged.add(str(error))
            yield from ready
            ready.clear()
        with suppress(HeadPoseError):  # Whatever cannot be decoded has been counted.
            for header, frame in decoder.finish() if decoder else ():
                pairing.add_frame(frame, arrival, header)
        pairing.release()
        yield from ready
        for count, cause in damaged:
            report(f"{self.path}: {count} messages were passed over. {cause}")
