"""Counts problems by their kind, so that each is told once however often it comes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

# Further kinds are counted together, so that a stream of ever new faults cannot grow the table.
MOST_KINDS = 24


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, problem: str) -> str:
        """Returns its kind: its first sentence, with the numbers left out."""
        kind = re.sub(r"\b\d+(\.\d+)?", "N", problem.partition(". ")[0])[:120]
        if kind not in self.counts and len(self.counts) >= MOST_KINDS:
            kind = "other"
        self.counts[kind] += 1
        self._examples.setdefault(kind, problem)
        return kind

    def __iter__(self) -> Iterator[tuple[int, str]]:
        """Each kind's count, and its first example."""
        return ((count, self._examples[kind]) for kind, count in self.counts.items())
