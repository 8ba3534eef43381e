"""Reads a clip's script: who is where, and when. docs/rendering.md has the format."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.interpolate import PchipInterpolator

from headpose_ros import Camera, HeadPoseError

# What a person's first key leaves out. A later key keeps the value of the one before it.
_DEFAULT_KEY: dict[str, Any] = {
    "position": [0.0, 0.0, 1.0],
    "yaw": 0.0,
    "pitch": 0.0,
    "roll": 0.0,
    "trunk_yaw": 0.0,
    "eyes": [0.0, 0.0],
    "eyes_open": 1.0,
}
_NEAREST = 0.2


@dataclass(frozen=True)
class Role:
    seed: int
    age: float | None
    wears: tuple[str, ...] | None
    times: np.ndarray
    # For each name in a key, its values at `times`.
    keys: dict[str, np.ndarray]

    def at(self, time: float) -> dict[str, np.ndarray]:
        """Eases from key to key without overshoot, and holds at both ends."""
        if len(self.times) == 1:
            return {name: values[0] for name, values in self.keys.items()}
        time = float(np.clip(time, self.times[0], self.times[-1]))
        return {name: curve(time) for name, curve in self._curves.items()}

    @cached_property
    def _curves(self) -> dict[str, PchipInterpolator]:
        return {name: PchipInterpolator(self.times, values) for name, values in self.keys.items()}


@dataclass(frozen=True)
class Script:
    seconds: float
    rate: float
    camera: Camera
    seed: int
    infrared: bool
    roles: list[Role]

    @property
    def stamps(self) -> list[float]:
        return [frame / self.rate for frame in range(max(1, round(self.seconds * self.rate)))]


def read_script(path: Path) -> Script:
    try:
        return script_from(yaml.safe_load(path.read_text(encoding="utf-8")))
    except (yaml.YAMLError, UnicodeDecodeError):
        raise HeadPoseError(f"{path} is not YAML. See docs/rendering.md for a script.") from None
    except HeadPoseError as error:
        raise HeadPoseError(f"{path}: {error}") from None


def script_from(text: Any) -> Script:
    """From what a script's YAML holds."""
    defaults = {"rate": 15, "size": [320, 240], "fov": 60, "seed": 0, "infrared": False}
    fields = _fields(text, "the script", required=("seconds", "people"), defaults=defaults)
    width, height = _numbers(fields, "size", count=2, least=16, most=8192).astype(int).tolist()
    if not isinstance(fields["infrared"], bool):
        raise HeadPoseError(f"infrared is {fields['infrared']!r}. Give true or false.")
    return Script(
        seconds=float(_numbers(fields, "seconds", least=0.01)),
        rate=float(_numbers(fields, "rate", least=1, most=240)),
        camera=Camera.from_fov(width, height, float(_numbers(fields, "fov"))),
        seed=int(_numbers(fields, "seed", least=0)),
        infrared=fields["infrared"],
        roles=[_role(person) for person in _listed(fields, "people")],
    )


def _role(text: Any) -> Role:
    defaults = {"age": None, "wears": None}
    fields = _fields(text, "a person", required=("seed", "keys"), defaults=defaults)
    times, keys, previous = [], [], _DEFAULT_KEY
    for entry in _listed(fields, "keys"):
        key = _fields(entry, "a key", required=("time",), defaults=previous)
        previous = {name: key[name] for name in _DEFAULT_KEY}
        times.append(float(_numbers(key, "time", least=0)))
        keys.append(_key(key))
    if not times or (np.diff(times) <= 0).any():
        raise HeadPoseError(f"a person's keys are at {times}. Give one or more, in rising order.")
    return Role(
        seed=int(_numbers(fields, "seed", least=0)),
        age=None if fields["age"] is None else float(_numbers(fields, "age", least=3, most=90)),
        wears=None if fields["wears"] is None else tuple(_listed(fields, "wears")),
        times=np.array(times),
        keys={name: np.array([key[name] for key in keys]) for name in _DEFAULT_KEY},
    )


def _key(fields: dict) -> dict[str, np.ndarray]:
    position = _numbers(fields, "position", count=3, least=-50, most=50)
    if np.linalg.norm(position) < _NEAREST:
        raise HeadPoseError(f"a position is within {_NEAREST} m of the lens. Move it away.")
    return {
        "position": position,
        **{name: _numbers(fields, name) for name in ("yaw", "pitch", "roll", "trunk_yaw")},
        "eyes": _numbers(fields, "eyes", count=2, least=-60, most=60),
        "eyes_open": _numbers(fields, "eyes_open", least=0, most=1),
    }


def _fields(text: Any, what: str, required: tuple[str, ...], defaults: dict) -> dict:
    known = (*required, *defaults)
    if not isinstance(text, dict) or not set(required) <= set(text):
        raise HeadPoseError(f"{what} is incomplete. Give it {' and '.join(required)}.")
    for name in text:
        if name not in known:
            raise HeadPoseError(f"{what} has '{name}'. Use only {', '.join(known)}.")
    return defaults | text


def _listed(fields: dict, name: str) -> list:
    if not isinstance(fields[name], list):
        raise HeadPoseError(f"{name} is {fields[name]!r}. Give a list.")
    return fields[name]


def _numbers(
    fields: dict, name: str, count: int = 1, least: float = -math.inf, most: float = math.inf
) -> np.ndarray:
    try:
        values = np.array(fields[name], float)
    except (TypeError, ValueError):
        values = np.array(math.nan)
    if values.shape != (() if count == 1 else (count,)) or not np.isfinite(values).all():
        wanted = "a number" if count == 1 else f"a list of {count} numbers"
        raise HeadPoseError(f"{name} is {fields[name]!r}. Give {wanted}.")
    if values.min() < least or values.max() > most:
        raise HeadPoseError(f"{name} is {fields[name]!r}. Keep it from {least:g} to {most:g}.")
    return values
