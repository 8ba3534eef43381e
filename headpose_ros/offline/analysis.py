"""A whole analysis: recordings in, the chosen outputs written."""

from __future__ import annotations

import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import is_rectified
from headpose_ros.geometry.camera import Camera
from headpose_ros.offline.gathering import Gathering
from headpose_ros.offline.jobs.dispatch import Dispatch
from headpose_ros.offline.jobs.executors import cluster_executor, local_executor
from headpose_ros.offline.jobs.job import Job
from headpose_ros.offline.jobs.origin import Origin, model_files, ready_tracker
from headpose_ros.offline.jobs.store import Store
from headpose_ros.offline.jobs.workspace import Workspace
from headpose_ros.offline.outputs import Outputs, check_outputs
from headpose_ros.offline.report.page import Making
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings
from headpose_ros.sources.bags.bag import Bag
from headpose_ros.sources.photos import Photo, PhotoSequence
from headpose_ros.sources.recording import Recording
from headpose_ros.sources.videos import Video
from headpose_ros.support.files import writing


@dataclass(frozen=True, kw_only=True)
class Request:
    recordings: list[Recording]
    outputs: Outputs
    tracker: TrackerSettings
    node: NodeSettings
    photo_face_size: float
    # All parameters by name, as the report lists them.
    parameters: dict[str, Any] = field(default_factory=dict)
    parameter_file: Path | None = None
    overwrite: bool = False
    thumbnails: bool = False
    scheduler: str | None = None


class Analysis:
    """Everything is checked when it is made, before any work is done."""

    def __init__(self, request: Request) -> None:
        self._request, outputs = request, request.outputs
        self._for_photos = replace(request.tracker, min_face_size=request.photo_face_size)
        calibration = request.node.calibration
        self._cameras = {
            rectified: Camera.from_yaml(calibration, rectified) if calibration else None
            for rectified in (False, True)
        }
        self._videos = outputs.videos(request.recordings)
        self._files = outputs.files(request.recordings)
        self._store = Store(outputs.out) if outputs.out else None
        check_outputs(self._files, self._inputs(), request.overwrite, self._store)
        with closing(ready_tracker(request.tracker)) as tracker:
            self._origin = Origin.of(tracker)
        self.interrupted, self.has_problems = False, False
        # The numbers of inputs that were analyzed now, and that an earlier run had done.
        self.analyzed, self.reused = 0, 0

    def _inputs(self) -> list[Path]:
        request = self._request
        inputs: list[Path] = []
        for recording in request.recordings:
            inputs += recording.files if isinstance(recording, PhotoSequence) else [recording.path]
        named = [request.parameter_file, request.node.calibration]
        named += model_files(request.tracker).values()
        return inputs + [Path(path).expanduser() for path in named if path]

    def _job(self, recording: Recording, draft: Path) -> Job:
        request, camera = self._request, self._cameras[False]
        is_photo = isinstance(recording, Photo)
        if isinstance(recording, Bag) and camera:
            with suppress(HeadPoseError):  # The job itself will report it.
                camera = self._cameras[is_rectified(recording.topic())]
        video = self._videos.get(None if is_photo else recording)
        if isinstance(recording, Video) and camera:
            recording = replace(recording, calibrated_size=(camera.width, camera.height))
        job = Job(
            source=str(recording.path),
            recording=recording,
            settings=self._for_photos if is_photo else request.tracker,
            camera=camera,
            origin=self._origin,
            parts=request.outputs.parts(),
            thumbnails=request.thumbnails,
            video=video,
            draft=draft,
            kept=self._store.place_of(recording.path) if self._store else None,
        )
        return job.for_any_machine() if request.scheduler else job

    def _workspace(self, stack: ExitStack) -> Workspace:
        if self._store is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        else:
            work = stack.enter_context(self._store.in_use(path for path, _ in self._files))
            folder = work / secrets.token_hex(4)
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            workspace = Workspace(folder)
            workspace.open()
        return workspace

    def run(self, say: Callable[[str], None]) -> None:
        """With no output to write, it gives `say` a summary."""
        request = self._request
        with ExitStack() as stack:
            workspace = self._workspace(stack)
            jobs = [self._job(r, workspace.draft(n)) for n, r in enumerate(request.recordings)]
            dispatch = stack.enter_context(Dispatch(jobs, workspace))
            gathering = stack.enter_context(self._gathering(say))
            executor: AbstractContextManager
            if request.scheduler and dispatch.has_work:
                executor = cluster_executor(request.scheduler)
            else:
                executor = local_executor(dispatch.useful_workers(), workspace.folder)
            with executor as running, closing(dispatch.outcomes(running)) as outcomes:
                for job, outcome in outcomes:
                    record = outcome.record
                    for line in (*record.doubts, *record.problems):
                        dispatch.bar.write(line, file=sys.stderr)
                    self.has_problems |= bool(record.problems)
                    if outcome.was_done_before:
                        self.reused += 1
                    elif record.frames:
                        self.analyzed += 1
                    gathering.add(job, outcome)
            self.interrupted = dispatch.interrupted
            if not self.analyzed and not self.reused:
                raise HeadPoseError("No frame was analyzed, so nothing is written.")
            gathering.finish(self.interrupted)

    def _gathering(self, say: Callable[[str], None]) -> Gathering:
        request = self._request
        making = Making(self._origin, request.parameters, request.photo_face_size)
        return Gathering(
            request.outputs,
            slides=self._videos.get(None),
            settings=request.tracker,
            frame_id=request.node.frame_id,
            making=making,
            thumbnails=request.thumbnails,
            say=say,
        )
