"""Spreads jobs over the cores, shows progress, and turns Ctrl-C into an early, orderly end."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any

import cv2
import psutil
from tqdm import tqdm

from headpose_ros.errors import HeadPoseError
from headpose_ros.offline.worker import Job, Outcome, run_job
from headpose_ros.support.allocator import keep_large_buffers
from headpose_ros.support.logs import quieten_opencv

# Starting a process costs about as much as this many frames.
FEWEST_FRAMES_TO_SHARE = 40
# Ctrl-C, `kill`, and a terminal that closes.
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_shared: dict[str, Any] = {}


@contextmanager
def _children_ignoring_stops() -> Iterator[None]:
    """Processes that start in this block inherit the mask, and so leave stopping to this one."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _end_with_the_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _start_worker(stop: Any, frames: Any) -> None:
    quieten_opencv()
    keep_large_buffers()
    cv2.setNumThreads(1)
    _shared.update(stop=stop, frames=frames)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _count_and_go_on() -> bool:
    with _shared["frames"].get_lock():
        _shared["frames"].value += 1
    return not _shared["stop"].value


def _work(job: Job) -> Outcome:
    return Outcome() if _shared["stop"].value else run_job(job, _count_and_go_on)


def _length(job: Job) -> int:
    with suppress(HeadPoseError):  # The job itself will report it.
        return job.recording.length()
    return 0


class Pool(ExitStack):
    """While it is open, `STOP_SIGNALS` only set `interrupted`."""

    def __init__(self, jobs: list[Job]) -> None:
        super().__init__()
        self._jobs, self._context = jobs, multiprocessing.get_context("spawn")
        # The first lock starts multiprocessing's own helper process.
        with _children_ignoring_stops():
            self._stop, self._frames = self._context.RawValue("b", 0), self._context.Value("q", 0)
        self._total = sum(map(_length, jobs))
        for number in STOP_SIGNALS:
            if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
                continue  # Under nohup.
            self.callback(signal.signal, number, signal.signal(number, self._interrupt))
        self.bar = self.enter_context(
            tqdm(total=self._total or None, unit="frame", disable=None, leave=False)
        )

    def _interrupt(self, *_: Any) -> None:
        self._stop.value = 1

    @property
    def interrupted(self) -> bool:
        return bool(self._stop.value)

    def results(self) -> Iterator[tuple[Job, Outcome]]:
        """Each job with its outcome, in order."""
        process = psutil.Process()
        can_pin = hasattr(process, "cpu_affinity")
        cores = len(process.cpu_affinity()) if can_pin else psutil.cpu_count() or 1
        workers = min(cores, len(self._jobs))
        if workers > 1 and self._total >= FEWEST_FRAMES_TO_SHARE:
            return self._in_workers(workers)
        return self._here()

    def _here(self) -> Iterator[tuple[Job, Outcome]]:
        def go_on() -> bool:
            self.bar.update()
            return not self.interrupted

        keep_large_buffers()
        return ((job, run_job(job, go_on)) for job in self._jobs if not self.interrupted)

    def _in_workers(self, workers: int) -> Iterator[tuple[Job, Outcome]]:
        executor = ProcessPoolExecutor(
            workers, self._context, _start_worker, (self._stop, self._frames)
        )
        self.enter_context(executor)
        # Should a writer fail, the workers must not run on to the end.
        self.push(lambda failure, *_: self._interrupt() if failure else None)
        futures = ((job, executor.submit(_work, job)) for job in self._jobs if not self.interrupted)
        # Workers start in `submit`.
        with _children_ignoring_stops():
            pending = deque(islice(futures, 64 * workers))
        while pending:
            job, future = pending.popleft()
            while not wait([future], timeout=0.2).done:
                self.bar.update(self._frames.value - self.bar.n)
            self.bar.update(self._frames.value - self.bar.n)
            try:
                pending.extend(islice(futures, 1))
                yield job, future.result()
            except BrokenProcessPool:
                # The executor's own way to end the others is a signal that they block.
                for worker in multiprocessing.active_children():
                    worker.kill()
                raise HeadPoseError(
                    f"A worker died near {job.recording.path}, perhaps out of memory. "
                    "Analyze it alone."
                ) from None
