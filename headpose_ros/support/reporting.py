"""How commands report: errors as one line with no traceback, and the library's log on stderr."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from headpose_ros.errors import HeadPoseError


class ReportingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HeadPoseError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(
                f"{error.filename}: {error.strerror}. Check the path and its permissions."
            ) from None


def show_log() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("headpose_ros").setLevel(logging.INFO)


@contextmanager
def needing_ros() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise HeadPoseError(
            f"ROS 2 does not import ({error}). Source its setup.bash, or install the [ros] extra."
        ) from None
