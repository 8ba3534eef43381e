"""`python -m training`."""

import click

from training.commands.evaluate import evaluate
from training.commands.export import engine, export
from training.commands.fit import fit
from training.commands.prepare import label, mend, prepare, sides, teach, teach_eyes
from training.commands.render import render
from training.commands.train import train
from training.runtime import ReportingGroup


@click.group(
    cls=ReportingGroup,
    commands=[
        prepare,
        label,
        mend,
        sides,
        teach,
        teach_eyes,
        render,
        train,
        evaluate,
        export,
        fit,
        engine,
    ],
)
def main() -> None:
    """Makes the models and engines of headpose_ros."""


if __name__ == "__main__":
    main(prog_name="python -m training")
