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
from headpose_ros.messages.names import Names
from headpose_ros.offline.analysis import Analysis, Request
from headpose_ros.offline.outputs import Outputs, is_earlier_output
from headpose_ros.settings.declarations import declarations
from headpose_ros.settings.parameter_file import TARGETS, read_parameter_file, settings_from_values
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
@click.option("--events", type=Path, help="Write CSV, a row an event.")
@click.option("--summary", type=Path, help="Write CSV, a row for each person and target.")
@click.option(
    "--video", type=Path, help="Write an annotated video; one for each input, if several."
)
@click.option("--bag", type=Path, help="Write the node's topics: a bag folder, or a .mcap file.")
@click.option("--report", type=Path, help="Write an HTML page of who looked where.")
@click.option("--thumbnails", is_flag=True, help="Put a picture of each person in the report.")
@click.option(
    "--out", type=Path, metavar="DIR", help="Keep each input's results here; a rerun skips those."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster. It needs --out.")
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
    thumbnails: bool,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Finds the heads in photos, folders, videos and bags. It needs no ROS."""
    given = {name: value for name in PARAMETERS if (value := options.pop(name)) is not None}
    outputs = Outputs(**options)
    if scheduler and not outputs.out:
        raise HeadPoseError("--scheduler needs --out. Give a folder that every worker can write.")
    if thumbnails and not (outputs.report or outputs.out):
        raise HeadPoseError("--thumbnails is for the report. Add --report.")
    values = read_parameter_file(params) if params else {}
    if "fov" in given:
        values["calibration"] = ""
    values |= given
    tracker, node = settings_from_values(values)

    as_bag = partial(
        Bag,
        image_topic=topic or ("" if node.image == NodeSettings.image else node.image),
        info_topic=node.camera_info,
        depth_topic=node.depth,
        frozen_seconds=0.0 if values.get("use_sim_time") else node.frozen_seconds,
        tf_frames=tuple(tracker.tf_frames),
        default_frame_id=node.frame_id or Names().camera_frame,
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
    if tracker.tf_frames and not all(isinstance(recording, Bag) for recording in recordings):
        names = ", ".join(tracker.tf_frames)
        _say(f"Only bags have tf, so elsewhere what is given in {names} is left out.", err=True)

    parameters = {
        name: getattr(node if name in _OF_THE_NODE else tracker, name) for name in PARAMETERS
    }
    parameters |= {name: value for name, value in values.items() if name.startswith(TARGETS)}
    parameters |= {name: value for name, value in (("--topic", topic), ("--rate", rate)) if value}
    analysis = Analysis(
        Request(
            recordings=recordings,
            outputs=outputs,
            tracker=tracker,
            node=node,
            photo_face_size=tracker.min_face_size if "min_face_size" in values else PHOTO_FACE_SIZE,
            parameters=parameters,
            parameter_file=params,
            overwrite=overwrite,
            thumbnails=thumbnails,
            scheduler=scheduler,
        )
    )
    analysis.run(_say)
    if outputs.out:
        _say(f"{outputs.out}: {analysis.analyzed} analyzed, {analysis.reused} done before.")
    if analysis.interrupted:
        click.echo("Stopped early. The outputs hold what was done.", err=True)
        sys.exit(INTERRUPTED)
    sys.exit(1 if analysis.has_problems or unreadable else 0)
