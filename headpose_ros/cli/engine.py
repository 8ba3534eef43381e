"""`headpose engine`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from headpose_ros.cli.reporting import show_log
from headpose_ros.inference.model import BUNDLED, bundled_model
from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.inference.tensorrt.engines import Engines


def build_engines(paths: Sequence[Path]) -> None:
    show_log()
    models = [CpuNetwork(path).model for path in paths or map(bundled_model, BUNDLED)]
    with closing(Engines()) as engines:
        for model in models:
            precision = engines.network(model).precision
            path = engines.entry(model, precision).path
            if not path.exists():
                raise click.ClickException(
                    f"The engine was built, but {path} could not be written."
                )
            click.echo(f"{model.path.name}: {precision}, checked, in {path}")


@click.command()
@click.argument("models", nargs=-1, type=Path)
def command(models: tuple[Path, ...]) -> None:
    """Builds and checks TensorRT engines for MODELS (the bundled ones by default)."""
    build_engines(models)
