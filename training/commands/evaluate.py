"""`python -m training evaluate`."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

import click
import cv2
import numpy as np

from headpose_ros import HeadPoseError, HeadTracker
from training.commands.options import EXISTING, SeveralValues, data_option, models_argument
from training.evaluation import classes, clips, detection, eyes, pose
from training.evaluation.hardships import HARDSHIPS
from training.model_files import models_by_role
from training.packs.labels import PEOPLE_GROUPS, SPLITS, Labels, parse_labels
from training.packs.pack import Pack
from training.readers.folders import as_pack
from training.runtime import atomic_path, check_output

Table = dict[str, dict[str, float]]


@click.command(cls=SeveralValues)
@models_argument
@data_option
@click.option(
    "--split",
    type=click.Choice([*SPLITS, "all"]),
    help="Default: the pack's test rows, else its val rows, else all.",
)
@click.option(
    "--protocol",
    type=click.Choice(["1", "2"]),
    help="1: a whole set that training never saw. 2: only a set's held-out videos.",
)
@click.option("--hard", is_flag=True, help="Also small, dim, blurred, covered and rolled versions.")
@click.option(
    "--eyes", "of_eyes", is_flag=True, help="Measure gaze and lids, in place of the rest."
)
@click.option(
    "--labels",
    "more_labels",
    type=EXISTING,
    help="A CSV file: only its pictures, with its columns.",
)
@click.option("--worst", type=Path, help="Write a PNG of the largest errors.")
@click.option("--json", "json_path", type=Path, help="Write the figures as JSON.")
def evaluate(
    models: tuple[Path, ...],
    data: tuple[Path, ...],
    split: str | None,
    protocol: str | None,
    hard: bool,
    of_eyes: bool,
    more_labels: Path | None,
    worst: Path | None,
    json_path: Path | None,
) -> None:
    """Measures MODELS (ONNX files or runs; the bundled ones by default) on packs or clips."""
    if protocol and split:
        raise HeadPoseError("--protocol chooses the split. Give only one of the two.")
    roles = models_by_role(models)
    classifier = roles.pop("attention_model", None)
    tracker = HeadTracker(backend="cpu", **roles)
    report: dict[str, Table] = {}
    for output, is_ours in ((json_path, _is_our_json), (worst, _is_our_sheet)):
        if output:
            check_output(output, is_ours, [path for path in data if path.is_file()], overwrite=True)
    scratch = Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))
    videos = [path for path in data if path.suffix.lower() == ".mp4"]
    if videos:
        report["clips"] = {"all": clips.figures(tracker, videos)}
        _print("clips", report["clips"])
    for number, path in enumerate(path for path in data if path not in videos):
        pack = Pack(as_pack(path, scratch / f"{number}.zip"))
        # A folder of classes has no split of the user's choosing.
        usual = _held_out(pack.labels) if pack.path == path else "all"
        chosen = {"1": "all", "2": "test", None: split}[protocol] or usual
        labels = pack.labels if chosen == "all" else pack.labels.split(chosen)
        if more_labels:
            labels = labels.joined(parse_labels(more_labels.read_bytes(), str(more_labels)))
        if not len(labels):
            raise HeadPoseError(f"{path} has no '{chosen}' rows. Choose another --split.")
        if of_eyes:
            if not eyes.has_labels(labels):
                raise HeadPoseError(
                    f"{path} says nothing of eyes. Give {' or '.join(eyes.COLUMNS)}."
                )
            table = eyes.breakdown(tracker, pack, labels)
        elif classifier and pack.labels.has("coarse"):
            table = classes.figures(classifier, pack, None if chosen == "all" else chosen)
        elif pack.has_poses:
            sheet = worst and (
                worst.with_stem(f"{worst.stem}-{pack.path.stem}") if data[1:] else worst
            )
            table = _pose_table(tracker, pack, labels, hard, sheet)
        elif pack.is_scenes and labels.has(*PEOPLE_GROUPS):
            table = detection.group_figures(tracker, pack, labels)
        elif pack.is_scenes:
            table = {"all": detection.figures(tracker, pack, labels)}
            if backs := detection.back_figures(tracker, pack, labels):
                table["from behind"] = backs
        else:
            raise HeadPoseError(f"{path} has only classes. Name a classifier to measure.")
        report[str(path)] = table
        scored, held = len(labels.by_file()), len(pack.labels.by_file())
        rest = "" if scored == held else "; --split all takes the rest too"
        click.echo(f"On {scored} of the {held} pictures in {path}{rest}.")
        _print(f"{path.name} ({chosen})", table)
    if json_path:
        with atomic_path(json_path) as partial:
            partial.write_text(json.dumps(report, indent=2))


def _is_our_json(path: Path) -> bool:
    try:
        tables = json.loads(path.read_bytes()).values()
        return bool(tables) and all("all" in table for table in tables)
    except (ValueError, AttributeError, TypeError):
        return False


def _is_our_sheet(path: Path) -> bool:
    picture = cv2.imread(str(path))
    return picture is not None and picture.shape == pose.SHEET_SHAPE


def _held_out(labels: Labels) -> str:
    return next((split for split in ("test", "val") if len(labels.split(split))), "all")


def _pose_table(
    tracker: HeadTracker, pack: Pack, labels: Labels, hard: bool, worst: Path | None
) -> Table:
    if hard and np.isnan(labels.numbers("eye_span")).any():
        raise HeadPoseError(f"--hard needs eye points, which {pack.path} lacks. Leave it out.")
    results = pose.run(tracker, pose.labelled_faces(pack, labels))
    table = pose.breakdown(results)
    if worst and results.heads:
        check_output(worst, _is_our_sheet, [], overwrite=True)
        with atomic_path(worst) as partial:
            partial.write_bytes(cv2.imencode(".png", pose.worst_cases(results))[1].tobytes())
    for name, hardship in HARDSHIPS.items() if hard else ():
        random = np.random.default_rng(0)
        faces = (hardship(face, random) for face in pose.labelled_faces(pack, labels))
        table[name] = pose.figures(pose.run(tracker, faces))
    return table


def _print(title: str, table: Table) -> None:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    first = max(map(len, [title, *table]))
    click.echo(title.ljust(first) + "".join(f"  {column:>6}" for column in columns))
    for name, row in table.items():
        values = (row.get(column, "") for column in columns)
        cells = (f"{v:.2f}" if isinstance(v, float) else str(v) for v in values)
        click.echo(
            name.ljust(first) + "".join(f"  {c:>{max(6, len(k))}}" for k, c in zip(columns, cells))
        )
    click.echo()
