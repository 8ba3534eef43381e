"""`headpose analyze`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from headpose_ros.cli.options import parameter_options
from headpose_ros.errors import HeadPoseError
from headpose_ros.offline.analysis import Analysis, Outputs, is_earlier_output
from headpose_ros.settings.declarations import declarations
from headpose_ros.settings.parameter_file import read_parameter_file, settings_from_values
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings
from headpose_ros.sources.bags.bag import Bag
from headpose_ros.sources.folders import Finder

# A photo has no frame rate to keep up with, so it is searched for far smaller faces.
PHOTO_FACE_SIZE = 1 / 96
INTERRUPTED = 130
MOST_NAMED = 5
_OF_THE_NODE = ("calibration", "camera_info", "depth", "frozen_seconds", "frame_id")
PARAMETERS = declarations(TrackerSettings) | {
    name: declarations(NodeSettings)[name] for name in _OF_THE_NODE
}


def _say(text: str, err: bool = False) -> None:
    """A file's name may hold bytes that are no text."""
    click.echo(text.encode(errors="replace").decode(), err=err)


def _passed_over(files: list[Path]) -> Iterator[str]:
    if files:
        rest = f" and {len(files) - MOST_NAMED} more" if len(files) > MOST_NAMED else ""
        names = ", ".join(map(str, files[:MOST_NAMED]))
        yield f"Passed over, as no recordings or as earlier outputs: {names}{rest}."


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
@click.option("--jsonl", type=Path, help="Write JSON Lines, a row a frame.")
@click.option("--csv", type=Path, help="Write CSV, a row a head.")
@click.option(
    "--video", type=Path, help="Write an annotated video; one for each input, if several."
)
@click.option("--bag", type=Path, help="Write the node's topics: a bag folder, or a .mcap file.")
@click.option("--report", type=Path, help="Write an HTML page of who looked where.")
@click.option("--params", type=Path, help="The node's parameter file.")
@click.option("--topic", help="Which image topic of a bag.")
@click.option(
    "--rate",
    type=click.FloatRange(0.001, 1000),
    metavar="HZ",
    help="Track each folder's photos, in order, as one video of this rate.",
)
@click.option("--overwrite", is_flag=True, help="Replace earlier outputs. Other files never are.")
@parameter_options(PARAMETERS)
def command(
    inputs: tuple[Path, ...],
    params: Path | None,
    topic: str | None,
    rate: float | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Finds the heads in photos, folders, videos and bags. It needs no ROS."""
    given = {name: value for name in PARAMETERS if (value := options.pop(name)) is not None}
    outputs = options
    values = read_parameter_file(params) if params else {}
    if "fov" in given:
        values["calibration"] = ""
    values |= given
    tracker, node = settings = settings_from_values(values)
    if tracker.tf_frames:
        names = ", ".join(tracker.tf_frames)
        click.echo(f"tf is not read here, so what is given in {names} is left out.", err=True)

    as_bag = partial(
        Bag,
        image_topic=topic or ("" if node.image == NodeSettings.image else node.image),
        info_topic=node.camera_info,
        depth_topic=node.depth,
        frozen_seconds=0.0 if values.get("use_sim_time") else node.frozen_seconds,
    )
    unreadable: list[str] = []
    finder = Finder(as_bag, rate, is_earlier_output, report=unreadable.append)
    recordings = finder.find(inputs)
    for line in (*unreadable, *_passed_over(finder.passed_over)):
        _say(line, err=True)
    if not recordings:
        raise HeadPoseError(
            f"There is no photo, video or bag in {', '.join(map(str, inputs))}. Check the path."
        )
    face_size = tracker.min_face_size if "min_face_size" in values else PHOTO_FACE_SIZE
    analysis = Analysis(
        recordings,
        Outputs(**outputs),
        settings,
        photo_face_size=face_size,
        overwrite=overwrite,
        parameter_file=params,
    )
    analysis.run()
    if not any(outputs.values()):
        _say("\n".join(analysis.summary.lines()))
    if analysis.interrupted:
        click.echo("Stopped early. The outputs hold what was done.", err=True)
        sys.exit(INTERRUPTED)
    sys.exit(1 if analysis.problems or unreadable else 0)
