"""`headpose node`."""

from __future__ import annotations

import sys

import click

from headpose_ros.errors import HeadPoseError
from headpose_ros.support.reporting import ros_problem


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("ros_arguments", nargs=-1, type=click.UNPROCESSED, metavar="[--ros-args ...]")
def command(ros_arguments: tuple[str, ...]) -> None:
    """Runs the ROS 2 node. For example: headpose node --ros-args -p source:=0"""
    if ros_arguments and ros_arguments[0] != "--ros-args":
        raise click.UsageError("Put --ros-args first, as in: headpose node --ros-args -p source:=0")
    if problem := ros_problem():
        raise HeadPoseError(f"{problem}. Source its setup.bash, or install the [ros] extra.")
    from headpose_ros.ros.main import run

    sys.exit(run(ros_arguments))
