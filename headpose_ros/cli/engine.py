"""`headpose engine`."""

from __future__ import annotations

from pathlib import Path

import click

from headpose_ros.inference.tensorrt.engines import build_engines
from headpose_ros.support.reporting import show_log


@click.command()
@click.argument("models", nargs=-1, type=Path)
def command(models: tuple[Path, ...]) -> None:
    """Builds and checks TensorRT engines for MODELS (the bundled ones by default)."""
    show_log()
    for line in build_engines(models):
        click.echo(line)
