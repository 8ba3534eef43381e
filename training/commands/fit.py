"""`python -m training fit`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click
import numpy as np

from headpose_ros import HeadPoseError, HeadTracker
from training.commands.options import SeveralValues, data_option, models_argument
from training.evaluation import error_fit, search_fit
from training.evaluation.pose import labelled_faces
from training.export import copy_with
from training.model_files import models_by_role
from training.packs.labels import BOX, EYES
from training.packs.pack import Pack


@click.command(cls=SeveralValues)
@models_argument
@data_option
@click.option(
    "--network",
    default="pose",
    type=click.Choice(["pose", "head"]),
    help="Which of the two to fit. Fit the pose model first.",
)
@click.option("--out", required=True, type=Path, help="The fitted model to write, an ONNX file.")
def fit(models: tuple[Path, ...], data: tuple[Path, ...], network: str, out: Path) -> None:
    """Fits a model's constants, on val rows: its search on scenes, its errors on true poses.

    MODELS replace the bundled ones.
    """
    if out.exists():
        raise HeadPoseError(f"{out} exists. Delete it, or choose another --out.")
    tracker = HeadTracker(backend="cpu", **models_by_role(models))
    whole_heads = network == "head"
    estimator = tracker.sides.head if whole_heads else tracker.pose
    candidates: list[search_fit.Candidate] = []
    misses: list[error_fit.Miss] = []
    packs = [Pack(path) for path in data]
    for pack in packs:
        held_out = pack.labels.split("val")
        if pack.has_poses and estimator.tracks:
            complete = ~np.isnan(held_out.numbers(*BOX, *EYES)).any(axis=1)
            held_out = held_out.where(complete & (held_out.words("pose_label") != "model"))
            # Each network answers for its own half of the head.
            faces = (f for f in labelled_faces(pack, held_out) if (f.turn[2, 2] < 0) == whole_heads)
            misses += error_fit.misses(estimator, faces)
        elif pack.is_scenes and len(held_out):
            candidates += search_fit.candidates_in(tracker, pack, held_out, whole_heads)
        else:
            raise HeadPoseError(
                f"{pack.path} has no scenes in the val split. Give a pack that has."
            )
    constants = {}
    if any(pack.is_scenes for pack in packs):
        constants["search"] = asdict(search_fit.fit(candidates, tracker.settings.least_evidence))
    if any(pack.has_poses for pack in packs):
        constants["errors"] = asdict(error_fit.fit(misses))
    copy_with(estimator.network.model.path, constants, out)
    for group in constants.values():
        for name, value in group.items():
            click.echo(f"{name:20}{value:7.3f}")
    click.echo(f"Wrote {out}, fitted on {len(candidates)} boxes and {len(misses)} poses.")
