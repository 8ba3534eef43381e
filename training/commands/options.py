"""Command-line parts that several commands share."""

from __future__ import annotations

from pathlib import Path

import click


class SeveralValues(click.Command):
    """Lets `--data A B C` stand for `--data A --data B --data C`, so that shell globs work."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            if spelled[-2:-1] == ["--data"] and not word.startswith("-"):
                spelled.append("--data")
            spelled.append(word)
        return super().parse_args(ctx, spelled)


EXISTING = click.Path(exists=True, path_type=Path)
data_option = click.option(
    "--data", multiple=True, required=True, type=EXISTING, metavar="ZIP_OR_FOLDER...", help="Packs."
)
models_argument = click.argument("models", nargs=-1, type=EXISTING)
