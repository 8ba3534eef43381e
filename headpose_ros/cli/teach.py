"""`headpose teach`."""

from __future__ import annotations

import re
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from headpose_ros.cli.zone_file import save_zone, stored_values, zone_text
from headpose_ros.errors import HeadPoseError
from headpose_ros.events.teaching import check_zone_name, taught_direction
from headpose_ros.geometry.shapes import Direction
from headpose_ros.settings.parameter_file import (
    NODE_NAME,
    read_parameter_file,
    settings_from_values,
)
from headpose_ros.settings.parameters import values_of
from headpose_ros.support.reporting import ros_problem

TEACH_SECONDS = 2.0
# A recording is tracked from this long before, so that the pose has settled.
RUN_UP_SECONDS = 1.0
_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"


def _span(text: str) -> tuple[float, float]:
    parts = re.fullmatch(rf"{_NUMBER}(?:-{_NUMBER})?", text.replace(" ", ""))
    if parts:
        start = float(parts[1])
        end = float(parts[2]) if parts[2] else start + TEACH_SECONDS
        if start < end:
            return start, end
    raise HeadPoseError(f"--at is '{text}'. Give seconds from the recording's start, as in 12-14.")


def _from_recording(
    name: str, path: Path, span: tuple[float, float], topic: str | None, values: dict[str, Any]
) -> Direction:
    # Teaching a running node needs none of these, and should start at once.
    from headpose_ros.geometry.camera import Camera
    from headpose_ros.sources.bags.bag import Bag
    from headpose_ros.sources.folders import Finder
    from headpose_ros.tracking.tracker import HeadTracker

    tracker_settings, node = settings_from_values(values | {"backend": "cpu"})
    camera = Camera.from_yaml(node.calibration) if node.calibration else None
    recordings = Finder(as_bag=partial(Bag, image_topic=topic or "")).find([path])
    if len(recordings) != 1:
        raise HeadPoseError(f"{path} holds {len(recordings)} recordings. Give one video or bag.")
    (start, end), heads = span, []
    first, seconds = None, 0.0
    with closing(HeadTracker(**values_of(tracker_settings))) as tracker:
        for shot in recordings[0].shots(lambda problem: click.echo(problem, err=True)):
            first = shot.stamp if first is None else first
            seconds = shot.stamp - first
            if seconds > end:
                break
            if seconds >= start - RUN_UP_SECONDS:
                seen = shot._replace(camera=camera or shot.camera).tracked_by(tracker)
                if seconds >= start:
                    heads += seen[:1]
    if seconds < start:
        raise HeadPoseError(f"{path} ends at {seconds:.1f} s. Give an earlier --at.")
    return taught_direction(name, heads)


def _from_the_node(name: str, node: str, wait: float) -> Direction:
    if problem := ros_problem():
        raise HeadPoseError(f"{problem}. Source its setup.bash, or give --from, or use `view`.")
    from headpose_ros.ros.clients.teach import running_node

    with running_node(node) as pupil:
        click.echo(f"Look at {name} ...", err=True)
        zone = taught_direction(name, pupil.watch(wait, TEACH_SECONDS))
        pupil.add(zone)
    return zone


def announce(zone: Direction, save: Path | None) -> None:
    """Printed first, so that the lesson is not lost if the file cannot be written."""
    click.echo(zone_text(zone), nl=False)
    if save:
        save_zone(save, zone)
        click.echo(f"Saved in {save}", err=True)


@click.command()
@click.argument("name")
@click.option("--save", type=Path, help="A parameter file to add the zone to.")
@click.option("--node", default=f"/{NODE_NAME}", show_default=True, help="The running node.")
@click.option(
    "--wait",
    default=0.0,
    type=click.FloatRange(0, 600),
    help="Seconds to wait before watching, for someone who is also at the keyboard.",
)
@click.option("--from", "recording", type=Path, help="A video or a bag to teach from instead.")
@click.option("--at", metavar="START-END", help="The seconds of it in which NAME is looked at.")
@click.option("--topic", help="Which image topic of a bag.")
@click.option("--params", type=Path, help="The parameters to read it with. Default: --save's.")
def command(
    name: str,
    save: Path | None,
    node: str,
    wait: float,
    recording: Path | None,
    at: str | None,
    topic: str | None,
    params: Path | None,
) -> None:
    """Makes a zone of where the primary person looks for two seconds, and prints its YAML.

    The running node has it at once. It takes the place of any target called NAME.
    """
    check_zone_name(name)
    values = stored_values(save) if save else {}
    if recording and at:
        values = read_parameter_file(params) if params else values
        zone = _from_recording(name, recording, _span(at), topic, values)
    elif recording or at or topic or params:
        raise click.UsageError("To teach from a recording, give both: --from CLIP --at 12-14")
    else:
        zone = _from_the_node(name, node, wait)
    announce(zone, save)
