"""Hands jobs to any Executor, shows progress, and turns Ctrl-C into an early, orderly end."""

from __future__ import annotations

import shutil
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack, suppress
from itertools import accumulate, islice
from typing import Any

from tqdm import tqdm

from headpose_ros.errors import HeadPoseError
from headpose_ros.offline.jobs.executors import STOP_SIGNALS, children_ignoring_stops
from headpose_ros.offline.jobs.job import Job, Outcome
from headpose_ros.offline.jobs.results import Record
from headpose_ros.offline.jobs.worker import run_job
from headpose_ros.offline.jobs.workspace import POLL_SECONDS, Workspace

# Starting a process costs about as much as this many frames.
FEWEST_FRAMES_TO_SHARE = 40
# Outcomes are taken in order, so this many may have to wait for a long job before them.
MOST_UNDER_WAY = 1000


def _length(job: Job) -> int:
    with suppress(HeadPoseError):  # The job itself will report it.
        return job.recording.length()
    return 0


class Dispatch(ExitStack):
    """While it is open, `STOP_SIGNALS` only set `interrupted`."""

    def __init__(self, jobs: list[Job], workspace: Workspace) -> None:
        super().__init__()
        self._jobs, self._workspace = jobs, workspace
        self._earlier = [job.earlier_outcome() for job in jobs]
        self._to_do = [job for job, earlier in zip(jobs, self._earlier) if earlier is None]
        self._frames = 0
        self._pending: deque[Future] = deque()
        self.interrupted = False
        # Its own lock would start multiprocessing's helper process, which a hang-up then kills.
        tqdm.set_lock(threading.RLock())
        self.bar = self.enter_context(tqdm(unit="frame", disable=None, leave=False))
        if not self.bar.disable:
            self.bar.reset(sum(map(_length, self._to_do)) or None)
        for number in STOP_SIGNALS:
            if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
                continue  # Under nohup.
            self.callback(signal.signal, number, signal.signal(number, self._interrupt))

    def _interrupt(self, *_: Any) -> None:
        self.interrupted = True
        self._workspace.stop()

    @property
    def has_work(self) -> bool:
        return bool(self._to_do)

    def useful_workers(self) -> int:
        if len(self._to_do) < 2:
            return len(self._to_do)
        totals = accumulate(map(_length, self._to_do))
        return len(self._to_do) if any(n >= FEWEST_FRAMES_TO_SHARE for n in totals) else 1

    def outcomes(self, executor: Executor) -> Generator[tuple[Job, Outcome], None, None]:
        """In the jobs' order. An outcome's draft is deleted when the next is asked for."""
        to_do = iter(self._to_do)
        try:
            for job, outcome in zip(self._jobs, self._earlier):
                if outcome is None:
                    outcome = self._next_outcome(job, executor, to_do)
                yield job, outcome
                shutil.rmtree(job.draft, ignore_errors=True)
        finally:
            # Should a writer fail, the workers must not run on to the end.
            self._workspace.stop()

    def _next_outcome(self, job: Job, executor: Executor, to_do: Iterator[Job]) -> Outcome:
        try:
            if not self.interrupted:
                # Workers start in `submit`.
                with children_ignoring_stops():
                    room = islice(to_do, MOST_UNDER_WAY - len(self._pending))
                    self._pending.extend(executor.submit(run_job, other) for other in room)
            outcome = self._first_pending() if self._pending else Outcome(Record())
        except BrokenExecutor:
            raise HeadPoseError(
                f"A worker died near {job.source}, perhaps out of memory. Analyze it alone."
            ) from None
        except CancelledError:
            raise HeadPoseError(
                "The scheduler has gone. Start it again, and repeat this command to go on."
            ) from None
        except Exception as error:
            # Dask tries a job on several workers before it blames the job.
            if type(error).__name__ != "KilledWorker":
                raise
            problem = f"{job.source}: each worker that took it died, perhaps out of memory."
            outcome = Outcome(Record(problems=[f"{problem} Analyze it alone."]))
        self._workspace.forget(job.draft)
        self._frames += outcome.record.frames
        self._show_progress()
        return outcome

    def _first_pending(self) -> Outcome:
        future = self._pending.popleft()
        while not future.done():
            # A job that has begun ends by itself, with what it has done.
            if self.interrupted and future.cancel():
                return Outcome(Record())
            wait([future], timeout=POLL_SECONDS)
            self._show_progress()
        return future.result()

    def _show_progress(self) -> None:
        if not self.bar.disable:
            frames = self._frames + self._workspace.frames_under_way()
            self.bar.update(max(frames - self.bar.n, 0))
