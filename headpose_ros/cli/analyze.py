"""`headpose analyze`."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from headpose_ros.errors import HeadPoseError
from headpose_ros.offline.analysis import Analysis, Outputs
from headpose_ros.settings.parameter_file import read_parameter_file, settings_from_values
from headpose_ros.settings.parameters import NodeSettings
from headpose_ros.sources.folders import find_recordings

# A photo has no frame rate to keep up with, so it is searched for far smaller faces.
PHOTO_FACE_SIZE = 1 / 96
INTERRUPTED = 130


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
@click.option("--jsonl", type=Path, help="Write JSON Lines, a row a frame.")
@click.option("--csv", type=Path, help="Write CSV, a row a head.")
@click.option(
    "--video", type=Path, help="Write an annotated video; one for each input, if several."
)
@click.option("--bag", type=Path, help="Write the node's topics: a bag folder, or a .mcap file.")
@click.option("--report", type=Path, help="Write an HTML page of who looked where.")
@click.option(
    "--fov", type=float, help="Degrees from left to right, where there is no calibration."
)
@click.option("--calibration", type=Path, help="A YAML file from ROS's calibrator.")
@click.option("--params", type=Path, help="The node's parameter file.")
@click.option("--topic", help="Which image topic of a bag.")
@click.option("--overwrite", is_flag=True, help="Replace outputs that exist.")
def command(
    inputs: tuple[Path, ...],
    fov: float | None,
    calibration: Path | None,
    params: Path | None,
    topic: str | None,
    overwrite: bool,
    **outputs: Path | None,
) -> None:
    """Finds the heads in photos, folders, videos and bags. It needs no ROS."""
    values = read_parameter_file(params) if params else {}
    if fov is not None:
        values |= {"fov": fov, "calibration": ""}
    if calibration:
        values["calibration"] = calibration
    tracker, node = settings = settings_from_values(values)
    if frames := {tracker.fixed_frame, *(target.frame for target in tracker.targets)} - {""}:
        names = ", ".join(sorted(frames))
        click.echo(f"tf is not read here, so what is given in {names} is left out.", err=True)

    image = topic or ("" if node.image == NodeSettings.image else node.image)
    recordings = find_recordings(inputs, (image, node.camera_info, node.depth))
    if not recordings:
        raise HeadPoseError(
            f"There is no photo, video or bag in {', '.join(map(str, inputs))}. Check the path."
        )
    face_size = tracker.min_face_size if "min_face_size" in values else PHOTO_FACE_SIZE
    analysis = Analysis(recordings, Outputs(**outputs), settings, face_size, overwrite)
    analysis.run()
    if not any(outputs.values()):
        click.echo("\n".join(analysis.summary.lines()).encode(errors="replace").decode())
    if analysis.interrupted:
        click.echo("Stopped early. The outputs hold what was done.", err=True)
    sys.exit(INTERRUPTED if analysis.interrupted else 1 if analysis.problems else 0)
