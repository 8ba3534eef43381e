"""Reads a pack's labels.csv, also as a spreadsheet saves it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros import HeadPoseError
from training.angles import angles_from_turns

BOX = ("x0", "y0", "x1", "y1")
EYES = ("eye_x", "eye_y", "eye_span")
ANGLES = ("yaw", "pitch", "roll")
# The head's turn, in place of the angles, which fold at 90 degrees of yaw.
QUATERNION = ("qx", "qy", "qz", "qw")
GAZE = ("gaze_x", "gaze_y", "gaze_z")
HEAD_BOX = ("head_x0", "head_y0", "head_x1", "head_y1")
# Optional words about a person, by which scenes are scored.
PEOPLE_GROUPS = ("race", "gender", "age")
_GROUPS = (BOX, EYES, ANGLES, QUATERNION, GAZE, HEAD_BOX)
_SWITCHES = ("ignore", "eyes_visible", "at_lens")
NUMBERS = (
    *(name for group in _GROUPS for name in group),
    *_SWITCHES,
    *("teacher_sigma", "eyes_open", "facing", "span_metres"),
)
# Past this `facing`, no face shows, even by a teacher that is one step of 45 degrees out.
SQUARELY_BACK = 157.5
SPLITS = ("train", "val", "test")
_FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
# The header is the first line with a cell that says "file"; what stands beside it separates cells.
_HEADER = re.compile(r'(?:^|(?<=[,;\t|])) *"?file"? *(?:[,;\t|]|$)', re.IGNORECASE)


@dataclass(frozen=True)
class Labels:
    """One array a column. An empty cell is NaN among numbers and "" among words."""

    columns: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.columns["file"])

    def has(self, *names: str) -> bool:
        return all(name in self.columns for name in names)

    def numbers(self, *names: str) -> np.ndarray:
        """A row of the named columns for each label; NaN where a column is absent."""
        absent = np.full(len(self), np.nan)
        return np.stack([self.columns.get(name, absent) for name in names], axis=1)

    def words(self, name: str) -> np.ndarray:
        return self.columns.get(name, np.full(len(self), ""))

    def row(self, index: int, among: Iterable[str]) -> dict:
        """Those of the named cells that are filled."""
        cells = {name: self.columns[name][index].item() for name in among if name in self.columns}
        return {
            name: cell
            for name, cell in cells.items()
            if cell != "" and not (name in NUMBERS and math.isnan(cell))
        }

    def where(self, chosen: np.ndarray) -> Labels:
        return Labels({name: values[chosen] for name, values in self.columns.items()})

    def joined(self, other: Labels) -> Labels:
        """The rows of the files that `other` names, with its columns. Suffixes do not count."""
        named = {Path(name).with_suffix(""): row for row, name in enumerate(other.words("file"))}
        rows = np.array([named.get(Path(name).with_suffix(""), -1) for name in self.words("file")])
        kept = self.where(rows >= 0)
        added = other.where(rows[rows >= 0]).columns
        return Labels(kept.columns | added | {"file": kept.words("file")})

    def split(self, name: str) -> Labels:
        """Rows with no split count as `train`."""
        splits = self.words("split")
        return self.where((splits == name) | ((splits == "") & (name == "train")))

    def by_file(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self.columns["file"].tolist()):
            rows.setdefault(name, []).append(row)
        return rows


def parse_labels(data: bytes, origin: str) -> Labels:
    try:
        lines = io.StringIO(data.decode("utf-8-sig"), newline=None).readlines()
    except UnicodeDecodeError:
        raise HeadPoseError(f"{origin} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    start = next((index for index, line in enumerate(lines) if _HEADER.search(line)), None)
    if start is None:
        raise HeadPoseError(f"{origin} has no header row with a 'file' column. Add one.")
    separator = max(",;\t|", key=lines[start].count)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    names = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in next(reader)]
    twice = {name for name in names if name and names.count(name) > 1}
    if twice:
        raise HeadPoseError(f"{origin} has the column '{min(twice)}' twice. Keep one.")
    if set(names) & set(ANGLES) and set(names) & set(QUATERNION):
        raise HeadPoseError(f"{origin} has both angles and a quaternion. Keep one of them.")
    rows = []
    while True:
        # A quoted cell may span lines, so this is where the next row starts.
        place = f"{origin}, line {start + reader.line_num + 1}"
        try:
            cells = next(reader, None)
            if cells is None:
                break
            if any(cell.count(separator) >= len(names) - 1 > 0 and "\n" in cell for cell in cells):
                raise csv.Error("a cell has swallowed whole rows")
            if any(cell.strip() for cell in cells):
                rows.append(_parse_row(names, cells))
        except csv.Error:
            raise HeadPoseError(
                f"{place}: a quote is not closed. Close it, or delete it."
            ) from None
        except HeadPoseError as error:
            raise HeadPoseError(f"{place}: {error}") from None
    if not rows:
        raise HeadPoseError(f"{origin} has no rows under its header. Add a row for each face.")
    labels = Labels({name: np.array([row[name] for row in rows]) for name in names if name})
    if labels.has(*QUATERNION):
        # Unrounded, these angles are the same rotation, even from behind.
        angles = angles_from_turns(Rotation.from_quat(labels.numbers(*QUATERNION)).as_matrix())
        labels.columns.update(zip(ANGLES, angles.T))
    return labels


def _parse_row(names: list[str], cells: list[str]) -> dict:
    if any(cell.strip() for cell in cells[len(names) :]):
        raise HeadPoseError("it has more cells than the header. Write decimals with a point.")
    row: dict = dict.fromkeys(names, "") | {n: c.strip() for n, c in zip(names, cells)}
    if not row["file"]:
        raise HeadPoseError("'file' is empty. Name the picture, or delete the row.")
    row["file"] = row["file"].replace("\\", "/")
    for name in {"split", "coarse"} & row.keys():
        row[name] = row[name].lower()
    if row.get("split") and row["split"] not in SPLITS:
        raise HeadPoseError(f"split is '{row['split']}'. Use one of {', '.join(SPLITS)}.")
    for name in NUMBERS:
        if name in row:
            row[name] = _parse_number(name, row[name])
    for group in _GROUPS:
        empty = [name for name in group if math.isnan(row.get(name, math.nan))]
        required = group in (ANGLES, QUATERNION) and group[0] in row
        if empty and (len(empty) < len(group) or required):
            raise HeadPoseError(f"'{empty[0]}' is missing. Give all of {', '.join(group)}.")
    for group in (QUATERNION, GAZE):
        if abs(math.hypot(*(row.get(name, math.nan) for name in group)) - 1) > 0.02:
            raise HeadPoseError(f"{', '.join(group)} are not of length 1. Normalise them.")
    if abs(row.get("eyes_open", 0.5) - 0.5) > 0.5:
        raise HeadPoseError(f"eyes_open is {row['eyes_open']:g}. Give 0 (shut) to 1 (open).")
    # WIDER FACE has boxes of no size, which only a pose cannot be learned from.
    least = 1 if "yaw" in row or "qx" in row else 0
    if min(row.get("x1", 1) - row.get("x0", 0), row.get("y1", 1) - row.get("y0", 0)) < least:
        raise HeadPoseError("the box is empty. x1 and y1 are its far corner, not its size.")
    if row.get("eye_span", 1) <= 0:
        raise HeadPoseError("eye_span is not above 0. Give the pupil distance in pixels.")
    return row


def _parse_number(name: str, text: str) -> float:
    if not text:
        return math.nan
    if name in _SWITCHES:
        text = _FLAGS.get(text.lower(), text)
    if re.fullmatch(r"[1-9]\d?,\d{3}", text):
        raise HeadPoseError(f"{name} is '{text}', which reads two ways. Write it with no comma.")
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise HeadPoseError(f"{name} is '{text}'. Write a plain number.")
    return value
