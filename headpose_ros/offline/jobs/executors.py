"""Where jobs run: in this process, on the local cores, or on a Dask cluster."""

from __future__ import annotations

import logging
import multiprocessing
import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from headpose_ros.errors import HeadPoseError
from headpose_ros.support.logs import quieten_opencv

# Ctrl-C, `kill`, and a terminal that closes.
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
CONNECT_SECONDS = 10


@contextmanager
def children_ignoring_stops() -> Iterator[None]:
    """What starts in this block inherits the mask, and so leaves stopping to this thread."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _end_with_the_parent(scratch: Path) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _start_worker(scratch: Path) -> None:
    quieten_opencv()
    threading.Thread(target=_end_with_the_parent, args=[scratch], daemon=True).start()


def _cores() -> int:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):
        return len(process.cpu_affinity())
    return psutil.cpu_count() or 1


@contextmanager
def local_executor(most_workers: int, scratch: Path) -> Iterator[Executor]:
    workers = min(_cores(), most_workers)
    if workers <= 1:
        with ThreadPoolExecutor(1) as thread:
            yield thread
        return
    context, others = multiprocessing.get_context("spawn"), multiprocessing.active_children()
    # The first lock starts multiprocessing's own helper process.
    with children_ignoring_stops():
        pool = ProcessPoolExecutor(workers, context, _start_worker, (scratch,))
    with pool:
        try:
            yield pool
        except BaseException:
            # The pool's own way to end its workers is a signal that they block.
            for worker in set(multiprocessing.active_children()) - set(others):
                worker.kill()
            raise


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise HeadPoseError(
            "--scheduler needs Dask. Run `pip install '.[cluster]'` in the checkout."
        ) from None
    # It logs a lost scheduler with several tracebacks. `Dispatch` says it in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HeadPoseError(
            "No Dask scheduler answers at the address of --scheduler. Start `dask scheduler`, and "
            "give the address that it prints, such as tcp://10.0.0.1:8786."
        ) from None
    with client:
        if not client.nthreads():
            print("The scheduler has no worker yet. Waiting for one.", file=sys.stderr)
        yield client.get_executor(pure=False)
