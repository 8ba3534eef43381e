"""Counts what happens to frames, and reports it on /diagnostics (REP-107)."""

from __future__ import annotations

import math
import re
import statistics
import time
from collections import Counter

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

THROTTLE_SECONDS = 5.0
# Causes past this many are counted together, so that a hostile stream cannot grow the table.
MOST_CAUSES = 12
_BUSY = "a newer frame came first"


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._dropped: Counter[str] = Counter()
        self._logged_at: dict[str, float] = {}
        self._restart()

    def _restart(self) -> None:
        self._since, self._received, self._problem = time.monotonic(), 0, ""
        self._work: list[float] = []
        self._ages: list[float] = []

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
        self._dropped[
            self.problem(f"Frame dropped: {problem}").removeprefix("Frame dropped: ")
        ] += 1

    def problem(self, problem: str) -> str:
        """Logs it, unless its kind was logged lately. Returns the kind."""
        self._problem = problem
        kind = re.sub(r"\d+", "N", problem.partition(". ")[0])[:120]
        if kind not in self._logged_at and len(self._logged_at) >= MOST_CAUSES:
            kind = "other"
        if time.monotonic() - self._logged_at.get(kind, -math.inf) > THROTTLE_SECONDS:
            self._logged_at[kind] = time.monotonic()
            self._node.get_logger().error(problem)
        return kind

    def publish(self, source: str, facts: dict[str, str], warning: str, active: bool) -> None:
        seconds = time.monotonic() - self._since
        values = {
            "rate in (Hz)": f"{self._received / seconds:.1f}",
            "rate out (Hz)": f"{len(self._work) / seconds:.1f}",
            "frames dropped": str(self._dropped.total()),
            **{f"dropped: {cause}": str(count) for cause, count in self._dropped.items()},
        }
        if self._work:
            values["processing (ms)"] = f"{1000 * statistics.median(self._work):.2f}"
            values["latency (ms)"] = f"{1000 * statistics.median(self._ages):.2f}"
        level, message = DiagnosticStatus.OK, "OK" if active else "Not active"
        if active and not self._work:
            level, message = DiagnosticStatus.ERROR, self._problem or f"No frames from {source}"
        elif active and (self._problem or warning):
            level, message = DiagnosticStatus.WARN, self._problem or warning
        name = f"{self._node.get_namespace()}/{self._node.get_name()}".lstrip("/")
        status = DiagnosticStatus(
            level=level, name=f"{name}: head pose", message=message, hardware_id=source
        )
        status.values = [KeyValue(key=key, value=value) for key, value in (values | facts).items()]
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        self._restart()
