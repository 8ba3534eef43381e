"""Runs the tracker over one recording, and leaves its rows in a scratch file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.drawing.annotation import annotated, fitted
from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.camera import Camera
from headpose_ros.offline.rows import Row
from headpose_ros.settings.parameters import TrackerSettings, values_of
from headpose_ros.sources.photos import Photo
from headpose_ros.sources.recording import Recording, Report
from headpose_ros.sources.videos import video_writer
from headpose_ros.tracking.tracker import HeadTracker

SLIDE_SIZE = (1280, 720)


@dataclass(frozen=True)
class Job:
    """`video` is where the annotated video goes, or a photo's annotated slide."""

    recording: Recording
    settings: TrackerSettings
    camera: Camera | None
    rows: Path
    video: Path | None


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
    bad, cause = 0, ""
    for number, stamp, frame, own_camera, depth, frame_id, nanoseconds in job.recording.shots(
        report
    ):
        camera = job.camera or own_camera
        try:
            heads = (
                tracker.estimate(frame, camera)
                if is_photo
                else tracker.update(frame, stamp, camera, depth=depth)
            )
            picture = (
                annotated(frame.bgr, heads, tracker.camera_for(frame, camera))
                if job.video
                else None
            )
        except HeadPoseError as error:
            bad, cause = bad + 1, str(error)
            continue
        yield (
            Row(
                str(path),
                number,
                stamp,
                heads,
                is_photo,
                frame_id,
                nanoseconds or round(stamp * 1e9),
            ),
            picture,
        )
    if bad:
        report(f"{path}: {bad} frames were passed over. {cause}")


def run_job(job: Job, go_on: Callable[[], bool]) -> list[str]:
    """Asks `go_on` after each frame, and returns what went wrong. Rows up to then are kept."""
    problems: list[str] = []
    with ExitStack() as stack:
        rows = stack.enter_context(job.rows.open("w"))
        try:
            if isinstance(job.recording, Photo):
                tracker, write = _photo_tracker(job.settings), _slide_writer(job.video)
            else:
                # A tracker of its own, so that ids start from 1 in each recording.
                tracker = stack.enter_context(closing(ready_tracker(job.settings)))
                if job.video:
                    write = stack.enter_context(video_writer(job.video, job.recording.rate()))
            for row, picture in _results(job, tracker, problems.append):
                print(row.to_json(), file=rows)
                if picture is not None:
                    write(picture)
                if not go_on():
                    break
        except HeadPoseError as error:
            named = str(job.recording.path) in str(error)
            problems.append(str(error) if named else f"{job.recording.path}: {error}")
    return problems


def _slide_writer(path: Path | None) -> Callable[[np.ndarray], None]:
    def write(picture: np.ndarray) -> None:
        assert path
        path.write_bytes(cv2.imencode(".jpg", fitted(picture, SLIDE_SIZE))[1].tobytes())

    return write
