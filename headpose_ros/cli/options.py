"""Command-line options that are made from the parameters' declarations."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import click

from headpose_ros.settings.declarations import Declaration


def parameter_options(declared: Mapping[str, Declaration]) -> Callable[[Callable], Callable]:
    """Adds `--min-face-size` for `min_face_size`, and so on. One that is not given is None."""

    def decorate(command: Callable) -> Callable:
        for name, declaration in reversed(list(declared.items())):
            default = declaration.default
            shape: dict[str, Any] = {"type": type(default)}
            if isinstance(default, tuple):
                shape = {"type": float, "nargs": len(default)}
            option = click.option(
                f"--{name.replace('_', '-')}", help=declaration.description, **shape
            )
            command = option(command)
        return command

    return decorate
