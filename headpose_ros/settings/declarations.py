"""Settings that are declared once: type, default, range, description and validation."""

from __future__ import annotations

import difflib
import math
import numbers
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from headpose_ros.errors import HeadPoseError


@dataclass(frozen=True)
class Declaration:
    """The default gives the type. A `live` setting may change while running."""

    default: Any
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[Any, ...] | None = None
    live: bool = False
    # A list of names. It is kept as text with commas, since ROS has no type for an empty list.
    names: bool = False

    def checked(self, name: str, value: Any) -> Any:
        """`value` as the default's type. A whole number will do for a float, and 0 for "0"."""
        kind = type(self.default)
        if self.names:
            return _joined_names(name, value)
        if kind is tuple:
            return checked_numbers(name, value, len(self.default))
        if kind is float and value is False and self.limits and self.limits[0] == 0:
            value = 0.0  # "Off" is the natural way to say it of smoothing, say.
        if kind is str and (value is None or isinstance(value, os.PathLike) or type(value) is int):
            value = "" if value is None else str(value)
        elif kind is float or (kind is int and _is_whole(value)):
            value = kind(_number(name, value))
        if type(value) is not kind:
            wanted = {bool: "true or false", int: "a whole number", str: "text"}[kind]
            raise HeadPoseError(f"{name} is {value!r}. Give {wanted}.")
        if self.choices:
            value = value.lower() if kind is str else value
            if value not in self.choices:
                options = ", ".join(map(str, self.choices))
                raise HeadPoseError(f"{name} is {value!r}. Give one of {options}.")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            low, high = self.limits
            raise HeadPoseError(f"{name} is {value:g}. Give a value from {low:g} to {high:g}.")
        return value


def _joined_names(name: str, value: Any) -> str:
    words = value.strip("[] ").split(",") if isinstance(value, str) else value or ()
    if not isinstance(words, Collection) or not all(isinstance(word, str) for word in words):
        raise HeadPoseError(f"{name} is {value!r}. Give names, as in [road, mirror].")
    return ",".join(filter(None, (word.strip("'\" ") for word in words)))


def _is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0


def _number(name: str, value: Any) -> float:
    try:
        # YAML 1.1 takes 1e-3 for text, so text is given a chance too.
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise HeadPoseError(f"{name} is {value!r}. Give a number.")
    return number


def checked_numbers(name: str, value: Any, count: int) -> Any:
    if isinstance(value, str) or not hasattr(value, "__len__") or len(value) != count:
        raise HeadPoseError(f"{name} is {value!r}. Give a list of {count} numbers.")
    return tuple(_number(name, number) for number in value)


def declare(default: Any, description: str, **rules: Any) -> Any:
    """A dataclass field that carries its declaration."""
    return field(default=default, metadata={"declared": Declaration(default, description, **rules)})


def declarations(settings_class: Any) -> dict[str, Declaration]:
    return {f.name: f.metadata["declared"] for f in fields(settings_class) if f.metadata}


def validate(settings: Any) -> None:
    """For a frozen dataclass's `__post_init__`."""
    for name, declaration in declarations(settings).items():
        object.__setattr__(settings, name, declaration.checked(name, getattr(settings, name)))


def check_names(names: Iterable[str], known: Iterable[str], prefix: str = "") -> None:
    known = list(known)
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name.lower(), known, n=1)
            cure = f"Did you mean '{close[0]}'?" if close else f"Use: {', '.join(known)}."
            raise HeadPoseError(f"'{prefix}{name}' is not a parameter. {cure}")
