"""The commands that write packs: `prepare`, `label`, `mend`, `sides` and the two that teach."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import click

from headpose_ros import HeadPoseError, HeadTracker
from training.commands.options import EXISTING
from training.model_files import load_detector, models_by_role
from training.packs.labels import parse_labels
from training.packs.pack import Pack, Photo, write_pack
from training.readers.biwi import read_biwi
from training.readers.boxes import read_empty, read_voc
from training.readers.cew import read_cew
from training.readers.fairface import read_fairface
from training.readers.folders import read_folders
from training.readers.hard_hat import read_hard_hat
from training.readers.mtfl import read_mtfl
from training.readers.own import label_recordings
from training.readers.three_hundred_w_lp import read_300w_lp, read_aflw2000
from training.readers.wider import read_wider
from training.teachers.eyes import EyeTeachers
from training.teachers.opnet import OpNet
from training.teachers.taught import mended_scenes, posed_faces, scenes_with_sides
from training.teachers.taught_eyes import faces_with_eyes
from training.teachers.wholebody import Wholebody

READERS = {
    "300w-lp": read_300w_lp,
    "aflw2000": read_aflw2000,
    "biwi": read_biwi,
    "mtfl": read_mtfl,
    "wider": read_wider,
    "hard-hat": read_hard_hat,
    "fairface": read_fairface,
    "cew": read_cew,
    "voc": read_voc,
    "empty": read_empty,
    "folders": read_folders,
}
_out_option = click.option("--out", required=True, type=Path, help="The pack to write, a zip file.")


def _write(out: Path, photos: Iterable[Photo]) -> None:
    if out.exists():
        raise HeadPoseError(f"{out} exists. Delete it, or choose another --out.")
    click.echo(f"Wrote {write_pack(out, photos)} rows to {out}.")


@click.command()
@click.argument("dataset", type=click.Choice(list(READERS), case_sensitive=False))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_out_option
def prepare(dataset: str, folder: Path, out: Path) -> None:
    """Makes a pack of a data set, unzipped in FOLDER as its makers ship it."""
    _write(out, READERS[dataset](folder))


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=EXISTING)
@_out_option
@click.option("--model", "models", multiple=True, type=EXISTING, help="A pose model or a detector.")
@click.option(
    "--every", default=0.5, type=click.FloatRange(0), help="Seconds between video frames."
)
@click.option("--scenes", is_flag=True, help="Keep whole frames with boxes, to train the detector.")
def label(
    inputs: tuple[Path, ...], out: Path, models: tuple[Path, ...], every: float, scenes: bool
) -> None:
    """Makes a model-labelled pack of your own photos, videos and bags."""
    tracker = HeadTracker(backend="cpu", **models_by_role(models))
    _write(out, label_recordings(tracker, inputs, every, scenes))


def _scenes(path: Path) -> Pack:
    pack = Pack(path)
    if not pack.is_scenes:
        raise HeadPoseError(f"{path} is not a pack of scenes. Give whole photos with boxes alone.")
    return pack


@click.command()
@click.argument("scenes", type=EXISTING)
@click.option("--detector", required=True, type=EXISTING, help="Our detector's file, or YuNet's.")
@_out_option
def mend(scenes: Path, detector: Path, out: Path) -> None:
    """Copies a pack of scenes, and marks the faces that have no box as ones to ignore."""
    _write(out, mended_scenes(_scenes(scenes), load_detector(detector)))


@click.command()
@click.argument("scenes", type=EXISTING)
@click.option("--teacher", required=True, type=EXISTING, help="YOLOv9-Wholebody25's ONNX file.")
@_out_option
def sides(scenes: Path, teacher: Path, out: Path) -> None:
    """Copies a pack of scenes, boxes the heads that are turned away, and says how each faces."""
    _write(out, scenes_with_sides(_scenes(scenes), Wholebody(teacher)))


@click.command()
@click.argument("scenes", type=EXISTING)
@click.option("--teacher", required=True, type=EXISTING, help="The ONNX file of opentrack's OpNet.")
@_out_option
def teach(scenes: Path, teacher: Path, out: Path) -> None:
    """Makes a pack of model-labelled poses from the boxed faces in a pack of scenes."""
    _write(out, posed_faces(_scenes(scenes), OpNet(teacher)))


@click.command("teach-eyes")
@click.argument("faces", type=EXISTING)
@click.option("--teachers", required=True, type=EXISTING, help="The folder of their three models.")
@click.option("--labels", "known", type=EXISTING, help="A CSV file of what is known of some faces.")
@_out_option
def teach_eyes(faces: Path, teachers: Path, known: Path | None, out: Path) -> None:
    """Copies a pack of faces with poses, and model-labels their gaze and lids."""
    pack = Pack(faces)
    if not pack.has_poses:
        raise HeadPoseError(f"{faces} has no poses. Make a pack that has, with `teach`.")
    labels = parse_labels(known.read_bytes(), str(known)) if known else None
    _write(out, faces_with_eyes(pack, EyeTeachers(teachers), labels))
