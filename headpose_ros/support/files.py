"""Writes every output: whole or not at all, and never over an input or someone else's file."""

from __future__ import annotations

import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from headpose_ros.errors import HeadPoseError

# Says whether an existing path is an output of the kind that would replace it.
IsOurs = Callable[[Path], bool]


class OutputError(HeadPoseError):
    """Unlike one broken input among many, it ends the whole job."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's errors into one line that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Check the folder, its permissions "
            "and the free space."
        ) from None


def starting_with(*starts: bytes) -> IsOurs:
    def is_ours(path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(max(map(len, starts))).startswith(starts)

    return is_ours


def check_output(path: Path, is_ours: IsOurs, inputs: Iterable[Path], overwrite: bool) -> None:
    """Call it before any work is done. A folder among `inputs` stands for all that is in it."""
    target = path.resolve()
    for source in inputs:
        if source.resolve().is_relative_to(target) or target.is_relative_to(source.resolve()):
            raise HeadPoseError(f"{path} is an input, or part of one. Choose another name.")
    if not path.exists():
        return
    if not overwrite:
        raise HeadPoseError(f"{path} exists. Choose another name, or add --overwrite.")
    with writing(path):
        is_empty = path.is_file() and not path.stat().st_size
        is_special = not (path.is_file() or path.is_dir())
        if is_special or not (is_empty or is_ours(path)):
            raise HeadPoseError(
                f"{path} is not an earlier output of this kind, so it is left alone. Choose "
                "another name, or delete it yourself."
            )


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Gives a sibling path to write, which replaces `path` only if the block succeeds."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # The suffix stays, because some writers choose their format by it.
        partial = path.with_name(f".{secrets.token_hex(4)}.partial{path.suffix}")
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """Likewise, for long work. The file has no name until the end, so a kill leaves nothing."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=path.parent) as unnamed:
            yield unnamed
            unnamed.seek(0)
            with atomic_path(path) as partial, partial.open("wb") as named:
                shutil.copyfileobj(unnamed, named)
