"""One frame's results, as they pass from the workers to the writers."""

from __future__ import annotations

import json
from typing import Any, NamedTuple, Protocol

from headpose_ros.tracking.head import Head


class Row(NamedTuple):
    source: str
    frame: int
    stamp: float
    heads: list[Head]
    is_photo: bool = False
    frame_id: str = ""
    nanoseconds: int = 0
    # In degrees. 0 for a frame that has a calibration.
    assumed_fov: float = 0.0

    def public_fields(self) -> dict[str, Any]:
        """A row of `--jsonl`."""
        heads = [head.as_dict() for head in self.heads]
        return {"source": self.source, "frame": self.frame, "stamp": self.stamp, "heads": heads}

    def to_json(self) -> str:
        return json.dumps(self._asdict() | self.public_fields())

    @classmethod
    def from_json(cls, line: str) -> Row:
        fields = json.loads(line)
        return cls(**fields | {"heads": [Head.from_dict(head) for head in fields["heads"]]})


class Writer(Protocol):
    def __call__(self, row: Row, /) -> None: ...
