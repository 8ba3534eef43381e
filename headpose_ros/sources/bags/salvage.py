"""Reads bags from front to back, for those whose index a crash or a cut copy has lost."""

from __future__ import annotations

import bz2
import io
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, NamedTuple


class Record(NamedTuple):
    topic: str
    kind: str
    nanoseconds: int
    data: bytes


def salvage(path: Path) -> Iterator[Record]:
    """Raises whatever the format's reader does, at the point of the damage."""
    return {".bag": _ros1, ".mcap": _mcap, ".db3": _sqlite}[path.suffix.lower()](path)


def is_ros1_in_mcap(path: Path) -> bool:
    """As Foxglove converts and records them. The header's first field is the profile."""
    if path.suffix.lower() != ".mcap" or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"\x04\x00\x00\x00ros1" in file.read(25)


def _mcap(path: Path) -> Iterator[Record]:
    from mcap.reader import NonSeekingReader

    with path.open("rb") as file:
        for schema, channel, message in NonSeekingReader(file).iter_messages(log_time_order=False):
            kind = schema.name if schema else ""
            if channel.message_encoding == "ros1":
                kind = kind.replace("/", "/msg/")
            yield Record(channel.topic, kind, message.log_time, message.data)


def _sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        # This makes SQLite accept a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        # Row by row: a cursor reads ahead, and would lose the last whole row to the damage.
        number = 1
        while row := database.execute(
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id >= ? LIMIT 1", (number,)
        ).fetchone():
            number = row[0] + 1
            topic, kind = topics[row[1]]
            yield Record(topic, kind, *row[2:])


_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"


def _sized(stream: IO[bytes]) -> tuple[bytes, bool]:
    """A block that follows its length, and whether it is whole."""
    (size,) = struct.unpack("<I", stream.read(4))
    block = stream.read(min(size, 1 << 30))
    return block, len(block) == size


def _fields(header: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(header), {}
    while stream.tell() < len(header):
        name, _, value = _sized(stream)[0].partition(b"=")
        fields[name] = value
    return fields


def _ros1_records(stream: IO[bytes], topics: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    while stream.read(1):
        stream.seek(-1, io.SEEK_CUR)
        header = _fields(_sized(stream)[0])
        data, whole = _sized(stream)
        if header[b"op"] == _CHUNK:
            if header[b"compression"] == b"bz2":
                data = bz2.BZ2Decompressor().decompress(data)
            elif header[b"compression"] == b"lz4":
                import lz4.frame

                data = lz4.frame.LZ4FrameDecompressor().decompress(data)
            yield from _ros1_records(io.BytesIO(data), topics)
        elif not whole:
            raise EOFError("it ends in the middle of a message")
        elif header[b"op"] == _CONNECTION:
            kind = _fields(data)[b"type"].decode().replace("/", "/msg/")
            topics[header[b"conn"]] = header[b"topic"].decode(), kind
        elif header[b"op"] == _MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(*topics[header[b"conn"]], seconds * 10**9 + nanoseconds, data)


def _ros1(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        if file.readline(64) != b"#ROSBAG V2.0\n":
            raise ValueError("it is not a ROS 1 bag")
        yield from _ros1_records(file, {})
