"""One frame's results, and the two lines of JSON in which they are stored."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from headpose_ros.events.event import Event
from headpose_ros.tracking.head import Head


class Row(NamedTuple):
    source: str
    frame: int
    stamp: float
    heads: list[Head]
    frame_id: str = ""
    nanoseconds: int = 0
    # The tf frames whose poses are known.
    known_frames: Sequence[str] = ()
    # The monitor's news, and its state. A photo has neither.
    events: Sequence[Event] = ()
    state: str = ""

    def public_line(self) -> str:
        """A row of `--jsonl`."""
        heads = [head.as_dict() for head in self.heads]
        fields = {"source": self.source, "frame": self.frame, "stamp": self.stamp, "heads": heads}
        return json.dumps(fields) + "\n"

    def context_line(self) -> str:
        """The rest, which only a bag needs."""
        fields = {
            "frame_id": self.frame_id,
            "nanoseconds": self.nanoseconds,
            "known_frames": self.known_frames,
            "events": [event.as_dict() for event in self.events],
            "state": self.state,
        }
        return json.dumps(fields) + "\n"

    @classmethod
    def from_lines(cls, public: str, context: str) -> Row:
        fields = json.loads(public) | json.loads(context)
        fields["heads"] = [Head.from_dict(head) for head in fields["heads"]]
        fields["events"] = [Event(**event) for event in fields["events"]]
        return cls(**fields)
