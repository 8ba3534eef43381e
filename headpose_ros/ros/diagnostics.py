"""Counts what happens to frames, and reports it on /diagnostics (REP-107) and in the log."""

from __future__ import annotations

import math
import statistics
import time
from collections import Counter

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from headpose_ros.support.tally import Tally

# How long the log stays silent about one kind of error, and of doubt.
ERROR_PAUSE_SECONDS, DOUBT_PAUSE_SECONDS = 5.0, 60.0
_BUSY = "a newer frame came first"


class Diagnostics:
    """The level is OK only if nothing was doubted or dropped since the last report."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._errors, self._doubts = Tally(), Tally()
        self._dropped: Counter[str] = Counter()
        self._logged_at: dict[str, float] = {}
        self._restart()

    def _restart(self) -> None:
        self._since, self._received = time.monotonic(), 0
        self._troubles: dict[str, str] = {}
        self._work: list[float] = []
        self._ages: list[float] = []

    @property
    def work_seconds(self) -> float:
        """What a frame has lately taken."""
        return statistics.median(self._work) if self._work else 0.0

    def answered(self, work_seconds: float, age_seconds: float) -> None:
        self._received += 1
        self._work.append(work_seconds)
        self._ages.append(age_seconds)

    def skipped(self, count: int) -> None:
        if count:
            self._received += count
            self._dropped[_BUSY] += count

    def dropped(self, problem: str) -> None:
        self._received += 1
        kind = self.problem(f"Frame dropped: {' '.join(problem.split())}")
        self._dropped[kind.removeprefix("Frame dropped: ")] += 1

    def problem(self, problem: str) -> str:
        """Something has failed. Returns its kind."""
        kind = self._errors.add(problem)
        if self._note(kind, problem, ERROR_PAUSE_SECONDS):
            self._node.get_logger().error(problem)
        return kind

    def doubt(self, doubt: str, log: bool = True) -> None:
        """Answers still come, but are less sure than they should be."""
        if self._note(self._doubts.add(doubt), doubt, DOUBT_PAUSE_SECONDS) and log:
            self._node.get_logger().warning(doubt)

    def _note(self, kind: str, text: str, pause: float) -> bool:
        """Keeps it for the next report, and says whether it is time to log it again."""
        self._troubles[kind] = text
        now = time.monotonic()
        if now - self._logged_at.get(kind, -math.inf) < pause:
            return False
        self._logged_at[kind] = now
        return True

    def publish(self, source: str, facts: dict[str, str], outage: str = "") -> None:
        """`source` is empty while the node is not active. `outage` is why no frame is answered."""
        seconds = time.monotonic() - self._since
        values = {
            "rate in (Hz)": f"{self._received / seconds:.1f}",
            "rate out (Hz)": f"{len(self._work) / seconds:.1f}",
            "frames dropped": str(self._dropped.total()),
            **{f"dropped: {cause}": str(count) for cause, count in self._dropped.items()},
        }
        if self._work:
            values["processing (ms)"] = f"{1000 * self.work_seconds:.2f}"
            values["latency (ms)"] = f"{1000 * statistics.median(self._ages):.2f}"
        troubles = " ".join(self._troubles.values())
        if not source:
            level, message = DiagnosticStatus.OK, "Not active"
        elif outage:
            level, message = DiagnosticStatus.ERROR, f"{outage} {troubles}".strip()
        elif troubles:
            level, message = DiagnosticStatus.WARN, troubles
        else:
            level, message = DiagnosticStatus.OK, "OK"
        name = f"{self._node.get_namespace()}/{self._node.get_name()}".lstrip("/")
        status = DiagnosticStatus(
            level=level, name=f"{name}: head pose", message=message, hardware_id=source
        )
        status.values = [KeyValue(key=key, value=value) for key, value in (values | facts).items()]
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        self._restart()
