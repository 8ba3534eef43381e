"""Works through the pictures of packs on several cores."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from training.packs.labels import Labels
from training.packs.pack import Pack

Result = TypeVar("Result")
Work = Callable[[Pack, np.ndarray, Labels], Result]
# A pack's index, a picture's name, its bytes and its rows.
_Item = tuple[int, str, bytes, list[int]]
# Forked workers inherit this, so models and tables are never pickled.
_inherited: Callable[[_Item], Any]


def each_photo(
    packs: list[Pack], split: str, work: Work[Result], *, channels: int = 1, workers: int = 1
) -> Iterator[Result]:
    """What `work` makes of each picture of a split and its rows, in order."""
    tables = [pack.labels.split(split) for pack in packs]
    files = [
        (index, name, rows)
        for index, table in enumerate(tables)
        for name, rows in table.by_file().items()
    ]

    def do(item: _Item) -> Result:
        index, name, data, rows = item
        pack = packs[index]
        return work(pack, pack.decoded(name, data, channels), tables[index].where(np.array(rows)))

    # Only this process reads: forks would share one place in each open zip file.
    items = (
        (index, name, packs[index].read(name), rows)
        for index, name, rows in tqdm(files, desc="Reading", leave=False, disable=None)
    )
    if workers == 1:
        yield from map(do, items)
        return
    with multiprocessing.get_context("fork").Pool(workers, _inherit, (do,)) as pool:
        yield from pool.imap(_do_inherited, items, chunksize=32)


def _inherit(do: Callable[[_Item], Any]) -> None:
    global _inherited
    _inherited = do


def _do_inherited(item: _Item) -> Any:
    return _inherited(item)
