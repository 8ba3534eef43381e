"""Does one job, in whichever process and on whichever machine it is given to."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import cv2

from headpose_ros.drawing.annotation import annotated, fitted
from headpose_ros.errors import HeadPoseError
from headpose_ros.offline.jobs.job import Job, Outcome
from headpose_ros.offline.jobs.origin import Origin, ready_tracker
from headpose_ros.offline.jobs.parts import Parts
from headpose_ros.offline.jobs.results import Record, publish
from headpose_ros.offline.jobs.watching import Seen, Watching
from headpose_ros.offline.jobs.workspace import Pulse, WrongWorkerError
from headpose_ros.offline.rows import Row
from headpose_ros.offline.video_writer import annotating_writer
from headpose_ros.settings.declarations import declarations
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.support.allocator import keep_large_buffers
from headpose_ros.support.files import OutputError, writing
from headpose_ros.tracking.tracker import HeadTracker

SLIDE_SIZE = (1280, 720)
# A cluster's worker runs several jobs at once, and a tracker serves one thread.
_of_this_thread = threading.local()


def _checked_tracker(job: Job, settings: TrackerSettings) -> HeadTracker:
    tracker = ready_tracker(settings)
    if Origin.of(tracker) != job.origin:
        tracker.close()
        raise WrongWorkerError(
            "A worker has another release of headpose_ros, or other models. Install the same "
            "on every machine."
        )
    return tracker


def _photo_tracker(job: Job) -> HeadTracker:
    """Making a tracker costs far more than a photo does."""
    wanted = job.settings, job.origin
    if getattr(_of_this_thread, "made_for", None) != wanted:
        _of_this_thread.tracker = _checked_tracker(job, job.settings)
        _of_this_thread.made_for = wanted
    return _of_this_thread.tracker


def _for_rate(settings: TrackerSettings, rate: float) -> TrackerSettings:
    """In a time-lapse, nobody is lost merely for the time between two frames."""
    limits = declarations(settings)["lost_seconds"].limits
    assert limits
    if rate >= 1:
        return settings
    return replace(settings, lost_seconds=max(settings.lost_seconds, min(1 / rate, limits[1])))


def _equip(
    job: Job, outcome: Outcome, stack: ExitStack
) -> tuple[HeadTracker, Callable[[Seen], None]]:
    """The tracker, and what takes each frame for `--video`."""

    def show(seen: Seen) -> None:
        if job.video and job.is_photo:
            slide = fitted(annotated(seen.shot.frame.bgr, seen.row.heads, seen.camera), SLIDE_SIZE)
            outcome.slide = cv2.imencode(".jpg", slide)[1].tobytes()
        elif job.video:
            write(seen.shot, seen.row.heads, seen.camera)

    if job.is_photo:
        return _photo_tracker(job), show
    rate = job.recording.rate()
    if job.video:
        write = stack.enter_context(annotating_writer(job.video, rate))
    # A tracker of its own, so that ids start from 1 in each recording.
    tracker = _checked_tracker(job, _for_rate(job.settings, rate))
    return stack.enter_context(closing(tracker)), show


def _analyze(job: Job, folder: Path, outcome: Outcome, pulse: Pulse) -> bool:
    """Whether it came to the end. When a job goes wrong, its rows up to then are kept."""
    record, watching, is_whole = outcome.record, None, False
    # A row is held back until the next, since the last one takes the ends of open events.
    last: Row | None = None
    with Parts(job, folder, record) as parts:
        try:
            with ExitStack() as stack:
                tracker, show = _equip(job, outcome, stack)
                watching = Watching(job, tracker, record)
                for seen in watching.frames():
                    if last:
                        parts.add(last)
                    last = seen.row
                    if job.thumbnails:
                        parts.add_thumbnails(seen.shot.frame, last.heads)
                    show(seen)
                    pulse.beat(record.frames)
                    if pulse.is_stopped and not job.is_photo:
                        break
                else:
                    is_whole = True
        except (OutputError, WrongWorkerError):
            raise
        except HeadPoseError as error:
            is_named = str(job.recording.path) in str(error)
            record.problems.append(str(error) if is_named else f"{job.source}: {error}")
        endings = watching.finish() if watching else []
        if last:
            parts.add(last._replace(events=[*last.events, *endings]))
        parts.finish()
    return is_whole


def run_job(job: Job) -> Outcome:
    """It is safe to run twice, as a cluster does when it has lost a worker."""
    if not job.draft.parent.is_dir():
        raise WrongWorkerError(
            f"A worker cannot see {job.draft.parent}. Put the inputs and --out on storage that "
            "every machine has under the same path."
        )
    pulse = Pulse(job.draft)
    if pulse.is_stopped:
        return Outcome(Record())
    keep_large_buffers()
    # The cores are shared out by input, and a crop is too small to split.
    cv2.setNumThreads(1)
    record = Record(source=job.source, has_thumbnails=job.thumbnails)
    if job.kept:
        # Before reading, so that a file that is still being copied is done again.
        record.fingerprint = job.fingerprint()
    outcome, folder = Outcome(record), job.draft / secrets.token_hex(4)
    with writing(job.kept or folder):
        job.draft.mkdir(exist_ok=True)
        folder.mkdir()
        is_whole = _analyze(job, folder, outcome, pulse)
        if record.frames:
            outcome.folder = folder
        if record.frames and is_whole and job.kept:
            if job.video and not job.is_photo:
                record.sizes[str(job.video.resolve())] = job.video.stat().st_size
            publish(record, folder, job.kept)
            outcome.folder = job.kept
    return outcome
