"""Something that one person did, from when to when."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from headpose_ros.attention.engagement import DISTRACTED, ENGAGED

PRESENT, GLANCE, NOD, SHAKE = "present", "glance", "nod", "shake"
EYES_CLOSED, EYES_UNSEEN = "eyes_closed", "eyes_unseen"
KINDS = (PRESENT, GLANCE, ENGAGED, DISTRACTED, EYES_CLOSED, EYES_UNSEEN, NOD, SHAKE)


@dataclass(frozen=True)
class Event:
    """It is given twice: when it is known, with no `end`, and when it ends."""

    # The person's `Head.id`.
    id: int
    kind: str
    # What a `glance` is at, or an `engaged` began at. Empty for the other kinds.
    target: str
    # In the frames' own time. `start` is the onset, which is earlier than it is known.
    start: float
    end: float | None = None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


class EventLog:
    """One person's open events, at most one of each kind, and the news of them."""

    def __init__(self, number: int) -> None:
        self._id = number
        self.open: dict[str, Event] = {}
        self._news: list[Event] = []

    def begin(self, kind: str, start: float, target: str = "") -> None:
        """Does nothing if one of this kind is open."""
        if kind not in self.open:
            self.open[kind] = Event(self._id, kind, target, start)
            self._news.append(self.open[kind])

    def end(self, kind: str, end: float) -> None:
        """Does nothing if none of this kind is open."""
        if event := self.open.pop(kind, None):
            self._news.append(replace(event, end=max(end, event.start)))

    def take_news(self) -> list[Event]:
        news, self._news = self._news, []
        return news
