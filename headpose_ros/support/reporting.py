"""How commands report: errors as one line with no traceback, and the library's log on stderr."""

from __future__ import annotations

import importlib
import logging
from typing import Any

import click

from headpose_ros.errors import HeadPoseError


class ReportingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HeadPoseError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:  # As after `| head`. Click ends quietly.
            raise
        except OSError as error:
            if error.filename is None:
                raise click.ClickException(f"{error}. Check the free space and memory.") from None
            raise click.ClickException(
                f"{error.filename}: {error.strerror}. Check the path and its permissions."
            ) from None


def show_log() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("headpose_ros").setLevel(logging.INFO)


def ros_problem() -> str:
    """Why ROS 2 cannot be used here. Empty if it can."""
    try:
        importlib.import_module("rclpy.node")
    except ImportError as error:
        return f"ROS 2 does not import ({error})"
    return ""
