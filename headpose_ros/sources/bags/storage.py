"""The messages in a ROS 1 or ROS 2 bag, whole or damaged."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.sources.bags.recorded_tf import OLD_TF_MESSAGE, ROS1_DEFINITION, TF_MESSAGE
from headpose_ros.sources.bags.salvage import Record, is_ros1_in_mcap, salvage
from headpose_ros.sources.bags.video_topics import DEFINITIONS

BAG_SUFFIXES = {".bag", ".mcap", ".db3"}
_ZSTD = b"\x28\xb5\x2f\xfd"


def in_natural_order(paths: Collection[Path]) -> list[Path]:
    """So that part 10 comes after part 9."""
    return sorted(
        paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
    )


class BagStorage(ExitStack):
    """`topics` counts the messages of each (topic, type). `damage` is why reading fell short."""

    def __init__(self, path: Path) -> None:
        # Imported here, so that photos and videos need no bag library.
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        super().__init__()
        in_mcap = is_ros1_in_mcap(path)
        self._is_ros1 = in_mcap or path.suffix.lower() == ".bag"
        # The types that are read here are the same in every distribution.
        self._types = get_typestore(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_HUMBLE)
        if self._is_ros1:
            for kind in (TF_MESSAGE, OLD_TF_MESSAGE):
                self._types.register(get_types_from_msg(ROS1_DEFINITION, kind))
        self._reader: AnyReader | None = None
        self.damage = ""
        self.topics: Counter[tuple[str, str]] = Counter()
        cause = "it holds no message"
        try:
            if not in_mcap:
                self._reader = self.enter_context(AnyReader([path], default_typestore=self._types))
        except Exception as error:  # Damage surfaces as anything from struct, sqlite3 or zstd.
            cause = str(error)
        if self._reader is None:
            inside = path.iterdir() if path.is_dir() else [path]
            self._files = in_natural_order([f for f in inside if f.suffix.lower() in BAG_SUFFIXES])
            self.topics.update((record.topic, record.kind) for record in self._salvaged())
            if not self.topics:
                raise HeadPoseError(
                    f"{path} is not a bag that can be read ({cause}). Copy it again."
                )
            # A folder that only lacks its metadata.yaml, or a name in capitals, has lost nothing.
            if path.suffix == ".bag":
                self.damage = self.damage or "its index is missing"
        else:
            for connection in self._reader.connections:
                self.topics[connection.topic, connection.msgtype] += connection.msgcount
        for kind in {kind for _, kind in self.topics} & DEFINITIONS.keys():
            # These types have changed between releases, so the bag's own definition comes first.
            if self._reader and kind in self._reader.typestore.fielddefs:
                self._types.register({kind: self._reader.typestore.fielddefs[kind]})
            else:
                self._types.register(get_types_from_msg(DEFINITIONS[kind], kind))

    def _salvaged(self) -> Iterator[Record]:
        for file in self._files:
            try:
                yield from salvage(file)
            except Exception:
                self.damage = f"{file.name} ends in the middle of a record"

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if self._reader is None:
            yield from (record for record in self._salvaged() if record.topic in topics)
            return
        wanted = [
            connection for connection in self._reader.connections if connection.topic in topics
        ]
        try:
            for connection, nanoseconds, data in self._reader.messages(wanted) if wanted else ():
                yield Record(connection.topic, connection.msgtype, nanoseconds, data)
        except Exception as error:
            self.damage = str(error)

    def message(self, record: Record) -> Any:
        import zstandard

        read = self._types.deserialize_ros1 if self._is_ros1 else self._types.deserialize_cdr
        try:
            # A part of a bag whose messages are compressed does not say so; its folder does.
            packed = not self._is_ros1 and record.data[:4] == _ZSTD
            return read(zstandard.decompress(record.data) if packed else record.data, record.kind)
        except Exception:
            raise HeadPoseError(f"A message on {record.topic} is damaged.") from None
