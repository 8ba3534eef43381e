"""`python -m training export` and `python -m training engine`."""

from __future__ import annotations

from pathlib import Path

import click

from training.checkpoint import Checkpoint
from training.commands.options import EXISTING, models_argument
from training.export import export as export_checkpoint
from training.model_files import onnx_files
from training.runtime import INFO_KEY, build_engines, check_output, show_log


def _is_our_model(path: Path) -> bool:
    return path.is_file() and INFO_KEY.encode() in path.read_bytes()


@click.command()
@click.argument("run", type=EXISTING)
def export(run: Path) -> None:
    """Writes the ONNX model of RUN (a folder or a checkpoint), checked against PyTorch."""
    checkpoint = Checkpoint.load(run)
    path = run / f"{checkpoint.settings.preset}.onnx" if run.is_dir() else run.with_suffix(".onnx")
    check_output(path, _is_our_model, [], overwrite=True)
    deviation = export_checkpoint(checkpoint, path)
    click.echo(f"Wrote {path}, {deviation}.")


@click.command()
@models_argument
def engine(models: tuple[Path, ...]) -> None:
    """Builds and checks TensorRT engines for MODELS (the bundled ones by default)."""
    show_log()
    for line in build_engines(onnx_files(models)):
        click.echo(line)
