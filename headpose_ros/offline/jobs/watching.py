"""Runs the tracker and the monitor over one recording's frames, as the node would."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from headpose_ros.errors import HeadPoseError
from headpose_ros.events.event import Event
from headpose_ros.events.monitor import AttentionMonitor
from headpose_ros.geometry.camera import Camera
from headpose_ros.offline.jobs.job import Job
from headpose_ros.offline.jobs.results import CONTEXT, EVENTS, PEOPLE, SUMMARY, Record
from headpose_ros.offline.rows import Row
from headpose_ros.settings.parameters import values_of
from headpose_ros.sources.pairing import FROZEN
from headpose_ros.sources.recording import Shot
from headpose_ros.support.tally import Tally
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.tracker import HeadTracker


class Seen(NamedTuple):
    row: Row
    shot: Shot
    camera: Camera


def _in_words(camera: Camera) -> str:
    lens = "no distortion" if camera.is_pinhole else camera.model
    return (
        f"{camera.width}x{camera.height}, fx {camera.fx:.1f}, fy {camera.fy:.1f}, "
        f"cx {camera.cx:.1f}, cy {camera.cy:.1f}, {lens}"
    )


class Watching:
    """What it learns of the recording as a whole goes into `record`."""

    def __init__(self, job: Job, tracker: HeadTracker, record: Record) -> None:
        self._job, self._tracker, self._record = job, tracker, record
        self._faults, self._doubts = Tally(), Tally()
        self._monitor = None
        if job.parts & {CONTEXT, EVENTS, SUMMARY, PEOPLE} and not job.is_photo:
            self._monitor = AttentionMonitor(**values_of(job.settings))

    def frames(self) -> Iterator[Seen]:
        for shot in self._job.recording.shots(self._record.problems.append):
            shot = shot._replace(camera=self._job.camera or shot.camera)
            try:
                heads = self._heads(shot)
                camera = self._tracker.camera_for(shot.frame, shot.camera)
            except HeadPoseError as error:
                self._faults.add(str(error))
                continue
            self._note(shot, camera)
            yield Seen(self._row(shot, heads), shot, camera)

    def finish(self) -> list[Event]:
        """The ends of the events that are still open."""
        source, record = self._job.source, self._record
        for count, doubt in self._doubts:
            record.doubts.append(f"{source}, in {count} of its frames: {doubt}")
        for count, cause in self._faults:
            record.problems.append(f"{source}: {count} frames were passed over. {cause}")
        return self._monitor.finish() if self._monitor else []

    def _heads(self, shot: Shot) -> list[Head]:
        if shot.frozen:
            self._faults.add(FROZEN)
            return []
        if self._job.is_photo:
            return self._tracker.estimate(shot.frame, shot.camera)
        return shot.tracked_by(self._tracker)

    def _note(self, shot: Shot, camera: Camera) -> None:
        tracker, record = self._tracker, self._record
        record.frames += 1
        for doubt in dict.fromkeys([*shot.doubts, *tracker.doubts]):
            # The tracker logs a calibration's doubt itself.
            if doubt != tracker.lens.doubt:
                self._doubts.add(doubt)
        if not camera.calibrated:
            record.assumed_fov = self._job.settings.fov
        if not record.calibration:
            record.calibration = _in_words(camera) if camera.calibrated else tracker.lens.doubt

    def _row(self, shot: Shot, heads: list[Head]) -> Row:
        events, state = [], ""
        if self._monitor:
            seen = None if shot.frozen else heads
            events = self._monitor.update(shot.stamp, seen, received=shot.received)
            state = self._monitor.state
        return Row(
            source=self._job.source,
            frame=shot.number,
            stamp=shot.stamp,
            heads=heads,
            frame_id=shot.frame_id,
            nanoseconds=shot.nanoseconds,
            known_frames=list(shot.transforms),
            events=events,
            state=state,
        )
