"""A run's losses and validation figures, as a table and a plot."""

from __future__ import annotations

import csv
from pathlib import Path

from matplotlib.figure import Figure

from training.runtime import atomic_path

_AXES = ("step", "samples", "minutes")


def write_curves(folder: Path, rows: list[dict[str, float]]) -> None:
    names = list(dict.fromkeys(name for row in rows for name in row))
    with atomic_path(folder / "curves.csv") as partial, partial.open("w", newline="") as file:
        writer = csv.DictWriter(file, names)
        writer.writeheader()
        writer.writerows(rows)

    figure = Figure(figsize=(10, 4), layout="constrained")
    for plot, title in zip(figure.subplots(1, 2), ("training losses", "validation")):
        for name in names:
            if name not in _AXES and name.startswith("val_") == (title == "validation"):
                points = [(row["samples"], row[name]) for row in rows if name in row]
                plot.plot(*zip(*points), marker=".", label=name)
        plot.set(title=title, xlabel="samples")
        if plot.lines:
            plot.legend()
    with atomic_path(folder / "curves.png") as partial:
        figure.savefig(partial)
