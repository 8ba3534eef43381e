"""Writes results as a ROS 2 bag (MCAP) with the node's own topics."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import make_reader
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin
from rosbags.rosbag2 import Writer as BagWriter
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from headpose_ros.messages.definitions import VISION_MSGS
from headpose_ros.messages.names import Names
from headpose_ros.messages.result import Result
from headpose_ros.messages.topics import output_topics
from headpose_ros.offline.rows import Row, Writer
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


class _Recorder:
    def __init__(self, bag: BagWriter, settings: TrackerSettings, frame_id: str) -> None:
        self._bag, self._settings, self._types, self._names = bag, settings, Types(), Names()
        self._frame_id = frame_id or self._names.camera_frame
        self._topics = [
            (
                bag.add_connection(
                    "/" + topic.lstrip("/"), full_name(kind), typestore=self._types.store
                ),
                fill,
            )
            for topic, (kind, fill) in output_topics().items()
        ]
        self._source, self._shift, self._latest = "", 0, -SECOND

    def write(self, row: Row) -> None:
        if row.source != self._source:
            # Videos all start at zero, so each is put after the one before.
            self._source, self._names = row.source, Names()
            self._shift = (
                0 if row.nanoseconds > self._latest else self._latest + SECOND - row.nanoseconds
            )
        time = max(row.nanoseconds + self._shift, 0)
        self._latest = max(self._latest, time)
        new = self._types.new
        header = new("std_msgs/Header")
        header.stamp.sec, header.stamp.nanosec = divmod(time, SECOND)
        header.frame_id = row.frame_id or self._frame_id
        face_ids = self._names.faces(head.id for head in row.heads)
        result = Result(
            header=header,
            heads=row.heads,
            face_ids=face_ids,
            view_frame=self._names.view_frame,
            settings=self._settings,
        )
        for connection, fill in self._topics:
            message = new(connection.msgtype)
            if fill(message, result, new) is not False:
                self._bag.write(
                    connection, time, self._types.store.serialize_cdr(message, connection.msgtype)
                )


def _is_our_mcap(path: Path) -> bool:
    """Our topics and no other, from our library: a recording of the node is the user's own."""
    try:
        with path.open("rb") as file:
            reader = make_reader(file)
            library, summary = reader.get_header().library, reader.get_summary()
    except Exception:  # Damage surfaces as anything from struct or mcap.
        return False
    topics = {channel.topic for channel in summary.channels.values()} if summary else set()
    ours = {"/" + topic.lstrip("/") for topic in output_topics()}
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
def bag_writer(path: Path, settings: TrackerSettings, frame_id: str) -> Iterator[Writer]:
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
