"""Writes results as a ROS 2 bag (MCAP) with the node's own topics."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import make_reader
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin
from rosbags.rosbag2 import Writer as BagWriter
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from headpose_ros.events.event import PRESENT, Event
from headpose_ros.events.monitor import ABSENT
from headpose_ros.messages.definitions import VISION_MSGS
from headpose_ros.messages.names import Names
from headpose_ros.messages.result import result_of
from headpose_ros.messages.topics import EVENTS, output_topics
from headpose_ros.offline.rows import Row
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.support.files import writing

_BLANKS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}
SECOND = 10**9


class Types:
    """Blank messages, which rosbags does not offer."""

    def __init__(self) -> None:
        self.store = get_typestore(Stores.ROS2_JAZZY)
        for name, fields in VISION_MSGS.items():
            self.store.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))

    def new(self, name: str) -> Any:
        name = full_name(name)
        fields = self.store.fielddefs[name][1]
        return self.store.types[name](**{field: self._blank(*kind) for field, kind in fields})

    def _blank(self, node: Nodetype, details: Any) -> Any:
        if node == Nodetype.BASE:
            return _BLANKS.get(details[0], 0)
        if node == Nodetype.NAME:
            return self.new(details)
        (element_node, element), length = details
        if element_node == Nodetype.NAME or element[0] == "string":
            return []
        return np.zeros(length if node == Nodetype.ARRAY else 0, element[0])


def full_name(name: str) -> str:
    return name if "/msg/" in name else name.replace("/", "/msg/")


def _later(event: Event, seconds: float) -> Event:
    end = None if event.end is None else event.end + seconds
    return replace(event, start=event.start + seconds, end=end)


class _Recorder:
    def __init__(self, bag: BagWriter, settings: TrackerSettings, frame_id: str) -> None:
        self._bag, self._settings, self._types = bag, settings, Types()
        self._frame_id = frame_id or Names().camera_frame
        self._topics = [
            (self._connect(topic, kind), fill) for topic, (kind, fill) in output_topics().items()
        ]
        self._events = self._connect(EVENTS, "std_msgs/String")
        self._latest = -SECOND

    def _connect(self, topic: str, kind: str) -> Any:
        name = "/" + topic.lstrip("/")
        return self._bag.add_connection(name, full_name(kind), typestore=self._types.store)

    def write(self, rows: Iterable[Row]) -> None:
        """Those of one input."""
        names, shift = Names(), None
        for row in rows:
            if shift is None:
                # Videos all start at zero, so each is put after the one before.
                is_later = row.nanoseconds > self._latest
                shift = 0 if is_later else self._latest + SECOND - row.nanoseconds
            self._write_row(row, names, shift)

    def _write_row(self, row: Row, names: Names, shift: int) -> None:
        time = max(row.nanoseconds + shift, 0)
        self._latest = max(self._latest, time)
        new = self._types.new
        header = new("std_msgs/Header")
        header.stamp.sec, header.stamp.nanosec = divmod(time, SECOND)
        header.frame_id = row.frame_id or self._frame_id
        result = result_of(
            names,
            header,
            row.heads,
            self._settings,
            events=[_later(event, shift / SECOND) for event in row.events],
            # A photo has no monitor to tell.
            state=row.state or (PRESENT if row.heads else ABSENT),
            known_frames=row.known_frames,
        )
        for connection, fill in self._topics:
            message = new(connection.msgtype)
            if fill(message, result, new) is not False:
                self._send(connection, time, message)
        for text in result.events:
            message = new(self._events.msgtype)
            message.data = text
            self._send(self._events, time, message)

    def _send(self, connection: Any, time: int, message: Any) -> None:
        data = self._types.store.serialize_cdr(message, connection.msgtype)
        self._bag.write(connection, time, data)


def _is_our_mcap(path: Path) -> bool:
    """Our topics and no other, from our library: a recording of the node is the user's own."""
    try:
        with path.open("rb") as file:
            reader = make_reader(file)
            library, summary = reader.get_header().library, reader.get_summary()
    except Exception:  # Damage surfaces as anything from struct or mcap.
        return False
    topics = {channel.topic for channel in summary.channels.values()} if summary else set()
    ours = {"/" + topic.lstrip("/") for topic in (*output_topics(), EVENTS)}
    return library.startswith("rosbags") and "/head_pose/faces" in topics and topics <= ours


def is_our_bag(path: Path) -> bool:
    if path.suffix.lower() == ".mcap":
        return _is_our_mcap(path)
    if not path.is_dir() or path.is_symlink():
        return False
    parts = [file for file in path.iterdir() if file.name != "metadata.yaml"]
    is_empty = not any(path.iterdir())
    return is_empty or (len(parts) == 1 and _is_our_mcap(parts[0]))


@contextmanager
def bag_writer(
    path: Path, settings: TrackerSettings, frame_id: str
) -> Iterator[Callable[[Iterable[Row]], None]]:
    """A path in .mcap gives that one file, and any other a bag folder."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial.") as scratch:
            folder = Path(scratch, path.name)
            with BagWriter(folder, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
                yield writing(path)(_Recorder(bag, settings, frame_id).write)
            if path.suffix.lower() == ".mcap":
                next(folder.glob("*.mcap")).replace(path)
                return
            if path.exists():
                shutil.move(path, Path(scratch, ".replaced"))
            folder.replace(path)
