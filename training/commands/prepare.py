"""`python -m training prepare` and `python -m training label`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import click

from headpose_ros import HeadPoseError, HeadTracker
from training.commands.models import models_by_role
from training.commands.options import EXISTING
from training.data.pack import Photo, write_pack
from training.datasets.biwi import read_biwi
from training.datasets.folders import read_folders
from training.datasets.mtfl import read_mtfl
from training.datasets.own import label_recordings
from training.datasets.three_hundred_w_lp import read_300w_lp, read_aflw2000
from training.datasets.wider import read_wider

READERS = {
    "300w-lp": read_300w_lp,
    "aflw2000": read_aflw2000,
    "biwi": read_biwi,
    "mtfl": read_mtfl,
    "wider": read_wider,
    "folders": read_folders,
}
_out_option = click.option("--out", required=True, type=Path, help="The pack to write, a zip file.")


def _write(out: Path, photos: Iterable[Photo]) -> None:
    if out.exists():
        raise HeadPoseError(f"{out} exists. Delete it, or choose another --out.")
    click.echo(f"Wrote {write_pack(out, photos)} rows to {out}.")


@click.command()
@click.argument("dataset", type=click.Choice(list(READERS), case_sensitive=False))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_out_option
def prepare(dataset: str, folder: Path, out: Path) -> None:
    """Makes a pack of a data set, unzipped in FOLDER as its makers ship it."""
    _write(out, READERS[dataset](folder))


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=EXISTING)
@_out_option
@click.option("--model", "models", multiple=True, type=EXISTING, help="A pose model or a detector.")
@click.option(
    "--every", default=0.5, type=click.FloatRange(0), help="Seconds between video frames."
)
@click.option("--scenes", is_flag=True, help="Keep whole frames with boxes, to train the detector.")
def label(
    inputs: tuple[Path, ...], out: Path, models: tuple[Path, ...], every: float, scenes: bool
) -> None:
    """Makes a model-labelled pack of your own photos, videos and bags."""
    tracker = HeadTracker(backend="cpu", **models_by_role(models))
    _write(out, label_recordings(tracker, inputs, every, scenes))
