"""One frame's results, as they pass from the workers to the writers."""

from __future__ import annotations

import json
from typing import NamedTuple, Protocol

from headpose_ros.tracking.head import Head


class Row(NamedTuple):
    source: str
    frame: int
    stamp: float
    heads: list[Head]
    is_photo: bool
    frame_id: str
    nanoseconds: int

    def to_json(self, only_public: bool = False) -> str:
        fields = self._asdict() | {"heads": [head.as_dict() for head in self.heads]}
        return json.dumps(dict(list(fields.items())[:4]) if only_public else fields)

    @classmethod
    def from_json(cls, line: str) -> Row:
        fields = json.loads(line)
        return cls(**fields | {"heads": [Head.from_dict(head) for head in fields["heads"]]})


class Writer(Protocol):
    def __call__(self, row: Row, /) -> None: ...
