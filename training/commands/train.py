"""`python -m training train`."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click
import cv2
import torch
from torch import distributed

from headpose_ros import HeadPoseError
from training.checkpoint import FILE_NAME, Checkpoint
from training.commands.options import EXISTING, SeveralValues, data_option
from training.models.classifier import LWPOSR
from training.overrides import overridden
from training.packs.pack import digest_of
from training.presets import PRESETS
from training.readers.folders import as_pack
from training.runtime import keep_large_buffers
from training.settings import Settings
from training.tasks import Inputs, make_task
from training.tasks.classifier import classes_in
from training.trainer import Budget, Trainer

DEFAULT_MINUTES = 60.0
_POSITIVE = click.FloatRange(0, min_open=True)


@click.command(cls=SeveralValues)
@click.option("--preset", required=True, type=click.Choice(list(PRESETS)))
@data_option
@click.option("--steps", type=click.IntRange(1), help="The run's length in batches.")
@click.option("--minutes", type=_POSITIVE, help=f"Or in minutes. Default: {DEFAULT_MINUTES:g}.")
@click.option("--epochs", type=_POSITIVE, help="Or in passes over the training examples.")
@click.option("--out", required=True, type=Path, help="The run's folder. A run in it is resumed.")
@click.option("--set", "assignments", multiple=True, metavar="GROUP.NAME=VALUE", help="A setting.")
@click.option("--init", type=EXISTING, help="Start from the weights of this run or checkpoint.")
@click.option(
    "--detector", type=EXISTING, help="With scenes: a detector whose false hits are learned."
)
@click.option(
    "--judge", type=EXISTING, help="With --detector: a pose model whose mistakes are drawn most."
)
@click.option("--threads", default=1, type=click.IntRange(1), help="CPU threads for each process.")
@click.option(
    "--workers", default=1, type=click.IntRange(1), help="Processes that prepare the pictures."
)
@click.option("--save-every", default=120.0, type=_POSITIVE, help="Seconds between checkpoints.")
def train(
    preset: str,
    data: tuple[Path, ...],
    steps: int | None,
    minutes: float | None,
    epochs: float | None,
    out: Path,
    assignments: tuple[str, ...],
    init: Path | None,
    detector: Path | None,
    judge: Path | None,
    threads: int,
    workers: int,
    save_every: float,
) -> None:
    """Trains a model, on a GPU if there is one. Under torchrun, on many."""
    if sum(length is not None for length in (steps, minutes, epochs)) > 1:
        raise HeadPoseError("Give only one of --steps, --minutes and --epochs.")
    if judge and not detector:
        raise HeadPoseError("--judge looks at a detector's boxes. Give --detector too.")
    settings = overridden(PRESETS[preset], assignments)
    start = Checkpoint.load(init) if init else None
    _tune_process(threads)
    out.mkdir(parents=True, exist_ok=True)
    with _device() as device, tempfile.TemporaryDirectory() as scratch:
        packs = list(data)
        if settings.task == "classifier":
            packs = [as_pack(path, Path(scratch) / f"{n}.zip") for n, path in enumerate(data)]
            settings = _for_classifier(settings, packs, start)
        trainer = Trainer(settings, out, device, digest_of(packs))
        if (out / FILE_NAME).exists():
            trainer.resume(Checkpoint.load(out))
            click.echo(f"Resuming {out} at step {trainer.progress.step}.")
        elif start:
            trainer.start_from(start)
        task = make_task(
            settings,
            Inputs(
                data=packs,
                scratch=out,
                device=device,
                detector=detector,
                judge=judge,
                workers=workers,
            ),
        )
        if epochs:
            steps = max(
                1, round(epochs * len(task) / settings.recipe.batch_size / trainer.processes)
            )
        budget = Budget(steps, minutes or DEFAULT_MINUTES, save_every)
        if budget.spent(trainer.progress) >= 1 and trainer.rank == 0:
            click.echo("This run was already complete, so no step is taken.")
        trainer.run(task, budget)
        if trainer.rank == 0:
            click.echo(f"Done. Make the ONNX file with: python -m training export {out}")


def _tune_process(threads: int) -> None:
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    keep_large_buffers()


@contextmanager
def _device() -> Iterator[torch.device]:
    """This process's device. Joins the others that torchrun started."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()


def _for_classifier(settings: Settings, packs: list[Path], start: Checkpoint | None) -> Settings:
    """Fills in what depends on the data and on --init."""
    classes = tuple(name.lower() for name in settings.classifier.classes) or classes_in(packs)
    settings = replace(settings, classifier=replace(settings.classifier, classes=classes))
    if settings.classifier.backbone != LWPOSR:
        return settings
    pose = start.settings.pose if start else settings.pose
    if pose.channels != 1:
        raise HeadPoseError("The lwposr backbone is gray. Give an lwposr-fast run as --init.")
    return replace(
        settings, pose=pose, classifier=replace(settings.classifier, input_size=pose.input_size)
    )
