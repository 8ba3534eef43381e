"""`python -m training fit`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from headpose_ros import HeadPoseError, HeadTracker
from training.commands.options import SeveralValues, data_option, models_argument
from training.evaluation import search_fit
from training.export import copy_with_search
from training.model_files import models_by_role
from training.packs.pack import Pack


@click.command(cls=SeveralValues)
@models_argument
@data_option
@click.option("--out", required=True, type=Path, help="The pose model to write, an ONNX file.")
def fit(models: tuple[Path, ...], data: tuple[Path, ...], out: Path) -> None:
    """Fits a pose model to a detector (MODELS, or the bundled ones), on scenes' val rows."""
    if out.exists():
        raise HeadPoseError(f"{out} exists. Delete it, or choose another --out.")
    tracker = HeadTracker(backend="cpu", **models_by_role(models))
    candidates: list[search_fit.Candidate] = []
    for pack in map(Pack, data):
        held_out = pack.labels.split("val")
        if not pack.is_scenes or not len(held_out):
            raise HeadPoseError(
                f"{pack.path} has no scenes in the val split. Give a pack that has."
            )
        candidates += search_fit.candidates_in(tracker, pack, held_out)
    constants = asdict(search_fit.fit(candidates, tracker.settings.least_evidence))
    copy_with_search(tracker.pose.network.model.path, constants, out)
    for name, value in constants.items():
        click.echo(f"{name:20}{value:6.2f}")
    click.echo(f"Wrote {out}, fitted on {len(candidates)} boxes.")
