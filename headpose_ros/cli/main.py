"""`headpose`."""

from __future__ import annotations

import importlib

import click

from headpose_ros.support.reporting import ReportingGroup

COMMANDS = ["analyze", "bench", "demo", "doctor", "engine", "node", "teach", "view"]


class _LazyGroup(ReportingGroup):
    """Imports only the command that runs, so that the node starts fast."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"{__package__}.{cmd_name}").command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.pass_context
@click.version_option(package_name="headpose_ros")
def main(context: click.Context) -> None:
    """Where people's heads are and where they face."""
    # The doctor must run where OpenCV does not import.
    if context.invoked_subcommand != "doctor":
        from headpose_ros.support.logs import quieten_opencv

        quieten_opencv()
