"""Runs the tracker over one recording, and leaves its rows in a scratch file."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.drawing.annotation import annotated, fitted
from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.offline.rows import Row
from headpose_ros.offline.video_writer import video_writer
from headpose_ros.settings.parameters import TrackerSettings, values_of
from headpose_ros.sources.pairing import FROZEN
from headpose_ros.sources.photos import Photo
from headpose_ros.sources.recording import Recording, Report
from headpose_ros.support.files import OutputError, writing
from headpose_ros.support.tally import Tally
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.tracker import HeadTracker

_log = logging.getLogger(__name__)
SLIDE_SIZE = (1280, 720)


@dataclass(frozen=True, kw_only=True)
class Job:
    recording: Recording
    settings: TrackerSettings
    camera: Camera | None
    rows: Path
    # Where the annotated video goes. A photo's slide is handed back, for one video of them all.
    video: Path | None


@dataclass
class Outcome:
    problems: list[str] = field(default_factory=list)
    # A JPEG. It is not put in a scratch file, which a kill would leave behind.
    slide: np.ndarray | None = None

    def keep_slide(self, picture: np.ndarray) -> None:
        _, self.slide = cv2.imencode(".jpg", fitted(picture, SLIDE_SIZE))


def ready_tracker(settings: TrackerSettings) -> HeadTracker:
    tracker = HeadTracker(**values_of(settings))
    # Results must not depend on when an engine happens to be ready.
    tracker.backend.wait()
    return tracker


_photo_tracker = lru_cache(maxsize=1)(ready_tracker)


def _results(
    job: Job, tracker: HeadTracker, report: Report
) -> Iterator[tuple[Row, np.ndarray | None]]:
    path, is_photo = job.recording.path, isinstance(job.recording, Photo)
    faults, doubts = Tally(), Tally()
    for shot in job.recording.shots(report):
        shot = shot._replace(camera=job.camera or shot.camera)
        heads: list[Head] = []
        picture = None
        try:
            if shot.frozen:
                faults.add(FROZEN)
            elif is_photo:
                heads = tracker.estimate(shot.frame, shot.camera)
            else:
                heads = shot.tracked_by(tracker)
            camera = tracker.camera_for(shot.frame, shot.camera)
            if job.video:
                picture = annotated(shot.frame.bgr, heads, camera)
        except HeadPoseError as error:
            faults.add(str(error))
            continue
        # The tracker logs a calibration's doubt itself.
        for doubt in set(tracker.doubts) - {tracker.lens.doubt}:
            doubts.add(doubt)
        row = Row(
            source=str(path),
            frame=shot.number,
            stamp=shot.stamp,
            heads=heads,
            is_photo=is_photo,
            frame_id=shot.frame_id,
            nanoseconds=shot.nanoseconds,
            assumed_fov=0.0 if camera.calibrated else job.settings.fov,
        )
        yield row, picture
    for count, doubt in doubts:
        _log.warning("%s, in %d of its frames: %s", path, count, doubt)
    for count, cause in faults:
        report(f"{path}: {count} frames were passed over. {cause}")


def run_job(job: Job, go_on: Callable[[], bool]) -> Outcome:
    """Asks `go_on` after each frame. When a job goes wrong, its rows up to then are kept."""
    outcome = Outcome()
    write: Callable[[np.ndarray], None] = outcome.keep_slide
    with writing(job.rows), job.rows.open("w") as rows:
        try:
            with ExitStack() as stack:
                if isinstance(job.recording, Photo):
                    tracker = _photo_tracker(job.settings)
                else:
                    # A tracker of its own, so that ids start from 1 in each recording.
                    tracker = stack.enter_context(closing(ready_tracker(job.settings)))
                    if job.video:
                        write = stack.enter_context(video_writer(job.video, job.recording.rate()))
                for row, picture in _results(job, tracker, outcome.problems.append):
                    print(row.to_json(), file=rows)
                    if picture is not None:
                        write(picture)
                    if not go_on():
                        break
        except OutputError:
            raise
        except HeadPoseError as error:
            named = str(job.recording.path) in str(error)
            outcome.problems.append(str(error) if named else f"{job.recording.path}: {error}")
    return outcome
