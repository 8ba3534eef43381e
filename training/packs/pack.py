"""A pack: pictures and their labels.csv, in a zip file or a folder."""

from __future__ import annotations

import csv
import hashlib
import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros import HeadPoseError
from training.packs.labels import ANGLES, BOX, Labels, parse_labels
from training.runtime import FORMULA_STARTS, atomic_path

LABELS = "labels.csv"
# A name, the encoded picture, and its rows.
Photo = tuple[str, bytes, list[dict]]


class Pack:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._archive = zipfile.ZipFile(path) if zipfile.is_zipfile(path) else None
        self._prefix = ""
        if self._archive:
            # Zipping a folder puts everything one level down.
            names = (name for name in self._archive.namelist() if Path(name).name == LABELS)
            self._prefix = min(names, key=len, default=LABELS).removesuffix(LABELS)
        elif not path.is_dir():
            raise HeadPoseError(f"{path} is not a pack. Give a zip file or a folder with {LABELS}.")
        self.labels = parse_labels(self.read(LABELS), f"{path}/{LABELS}")

    @property
    def has_poses(self) -> bool:
        return self.labels.has(*ANGLES)

    @property
    def is_scenes(self) -> bool:
        """Whole photos with every face boxed, so that the rest is known to be background."""
        return self.labels.has(*BOX) and not (self.has_poses or self.labels.has("coarse"))

    def read(self, name: str) -> bytes:
        try:
            if self._archive:
                return self._archive.read(self._prefix + name)
            return (self.path / name).read_bytes()
        except (KeyError, OSError, zipfile.BadZipFile):
            raise HeadPoseError(f"{self.path} has no readable '{name}'. Add it.") from None

    def size_of(self, name: str) -> int:
        """0 for a file that is absent, which reading it will report."""
        try:
            if self._archive:
                return self._archive.getinfo(self._prefix + name).file_size
            return (self.path / name).stat().st_size
        except (KeyError, OSError):
            return 0

    def image(self, name: str, channels: int = 1) -> np.ndarray:
        return self.decoded(name, self.read(name), channels)

    def decoded(self, name: str, encoded: bytes, channels: int) -> np.ndarray:
        """Gray, or BGR for three channels."""
        data = np.frombuffer(encoded, np.uint8)
        mode = cv2.IMREAD_GRAYSCALE if channels == 1 else cv2.IMREAD_COLOR
        image = cv2.imdecode(data, mode) if data.size else None
        if image is None:
            raise HeadPoseError(f"'{name}' in {self.path} is not a picture. Remove its rows.")
        return image

    def photos(
        self, split: str | None, channels: int = 1, among: Labels | None = None
    ) -> Iterator[tuple[np.ndarray, Labels]]:
        """Each picture of a split (or of the whole pack), with its rows."""
        labels = self.labels if among is None else among
        labels = labels.split(split) if split else labels
        files = labels.by_file().items()
        for name, rows in tqdm(files, desc=self.path.name, leave=False, disable=None):
            yield self.image(name, channels), labels.where(np.array(rows))


def digest_of(packs: Iterable[Path]) -> str:
    """Of their labels and their pictures' sizes, wherever the packs lie."""
    digest = hashlib.sha256()
    for pack in map(Pack, packs):
        digest.update(pack.read(LABELS))
        digest.update(str([pack.size_of(name) for name in pack.labels.by_file()]).encode())
    return digest.hexdigest()


def write_pack(path: Path, photos: Iterable[Photo]) -> int:
    """Writes a zip pack, and returns the number of rows."""
    table: list[dict] = []
    names: set[str] = set()
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, encoded, rows in photos:
            # A spreadsheet would run a name such as "=1+1.jpg" as a formula.
            name = f"_{name}" if name.startswith(FORMULA_STARTS) else name
            if name in names:
                raise HeadPoseError(f"Two pictures would both be stored as {name}. Rename one.")
            names.add(name)
            archive.writestr(name, encoded)
            table += [{"file": name, **row} for row in rows]
        if not table:
            raise HeadPoseError(f"Nothing was found to put in {path}. Check the input.")
        text = io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(key for row in table for key in row)))
        writer.writeheader()
        for row in table:
            writer.writerow({k: f"{v:.2f}" if isinstance(v, float) else v for k, v in row.items()})
        archive.writestr(LABELS, text.getvalue(), zipfile.ZIP_DEFLATED)
    return len(table)
