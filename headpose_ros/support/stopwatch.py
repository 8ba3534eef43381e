"""Adds up where the time goes, for `headpose bench`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    def time(self, stage: str, function: Callable[..., _Result], *arguments: Any) -> _Result:
        began = perf_counter()
        result = function(*arguments)
        self.seconds[stage] += perf_counter() - began
        return result
