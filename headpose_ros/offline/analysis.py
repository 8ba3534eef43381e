"""A whole analysis: recordings in, the chosen outputs written."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import is_rectified
from headpose_ros.geometry.camera import Camera
from headpose_ros.offline.pool import Pool
from headpose_ros.offline.report import is_our_report, report_page
from headpose_ros.offline.rows import Row, Writer
from headpose_ros.offline.summary import Summary
from headpose_ros.offline.tables import csv_writer, is_our_csv, is_our_jsonl, jsonl_writer
from headpose_ros.offline.video_writer import check_video_name, is_our_video, video_writer
from headpose_ros.offline.worker import Job, ready_tracker
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings
from headpose_ros.sources.bags.bag import Bag
from headpose_ros.sources.photos import Photo, PhotoSequence
from headpose_ros.sources.recording import Recording
from headpose_ros.sources.videos import Video
from headpose_ros.support.files import IsOurs, atomic_file, check_output, writing


@dataclass(frozen=True)
class Outputs:
    jsonl: Path | None = None
    csv: Path | None = None
    video: Path | None = None
    bag: Path | None = None
    report: Path | None = None


def is_earlier_output(recording: Recording) -> bool:
    if isinstance(recording, Bag):
        from headpose_ros.offline.bag_writer import is_our_bag

        return is_our_bag(recording.path)
    return isinstance(recording, Video) and is_our_video(recording.path)


class Analysis:
    """Everything is checked when it is made, before any work is done."""

    def __init__(
        self,
        recordings: list[Recording],
        outputs: Outputs,
        settings: tuple[TrackerSettings, NodeSettings],
        photo_face_size: float,
        overwrite: bool,
        parameter_file: Path | None = None,
    ) -> None:
        self._recordings, self._outputs = recordings, outputs
        self._tracker, self._node = settings
        self._for_photos = replace(self._tracker, min_face_size=photo_face_size)
        self._cameras = {
            rectified: Camera.from_yaml(self._node.calibration, rectified)
            if self._node.calibration
            else None
            for rectified in (False, True)
        }
        self._videos = self._video_paths()
        self._check_outputs(overwrite, parameter_file)
        ready_tracker(self._tracker).close()
        self.summary, self.interrupted = Summary(), False
        self.problems: list[str] = []

    def _video_paths(self) -> dict[Recording | None, Path]:
        """A video for each recording, and under None, one of all the photos."""
        video = self._outputs.video
        if video is None:
            return {}
        check_video_name(video)
        owners = list(dict.fromkeys(None if isinstance(r, Photo) else r for r in self._recordings))
        if len(owners) == 1:
            return {owners[0]: video}
        return {
            owner: video.with_stem(
                f"{video.stem}-{number}-{owner.path.stem if owner else 'photos'}"
            )
            for number, owner in enumerate(owners, 1)
        }

    def _check_outputs(self, overwrite: bool, parameter_file: Path | None) -> None:
        outputs, tracker = self._outputs, self._tracker
        kinds: list[tuple[Path | None, IsOurs]] = [
            (outputs.jsonl, is_our_jsonl),
            (outputs.csv, is_our_csv),
            (outputs.report, is_our_report),
            *((path, is_our_video) for path in self._videos.values()),
        ]
        if outputs.bag:
            from headpose_ros.offline.bag_writer import is_our_bag

            kinds.append((outputs.bag, is_our_bag))
        models = (
            tracker.pose_model,
            tracker.head_model,
            tracker.detector_model,
            tracker.attention_model,
        )
        named = [str(parameter_file or ""), self._node.calibration, *models]
        inputs: list[Path] = []
        for recording in self._recordings:
            inputs += recording.files if isinstance(recording, PhotoSequence) else [recording.path]
        inputs += [Path(path).expanduser() for path in named if path]
        taken: list[Path] = []
        for path, is_ours in kinds:
            if path is None:
                continue
            target = path.resolve()
            if any(target.is_relative_to(other) or other.is_relative_to(target) for other in taken):
                raise HeadPoseError(f"{path} is, or holds, another output. Choose another name.")
            check_output(path, is_ours, inputs, overwrite)
            taken.append(target)

    def _job(self, number: int, recording: Recording, scratch: Path) -> Job:
        camera, is_photo = self._cameras[False], isinstance(recording, Photo)
        if isinstance(recording, Bag) and camera:
            with suppress(HeadPoseError):  # The job itself will report it.
                camera = self._cameras[is_rectified(recording.topic())]
        video = self._videos.get(None if is_photo else recording)
        if isinstance(recording, Video) and camera:
            recording = replace(recording, calibrated_size=(camera.width, camera.height))
        return Job(
            recording=recording,
            settings=self._for_photos if is_photo else self._tracker,
            camera=camera,
            rows=scratch / f"{number}.jsonl",
            video=video,
        )

    def _writers(self, stack: ExitStack) -> list[Writer]:
        outputs = self._outputs
        writers: list[Writer] = [self.summary.add]
        if outputs.jsonl:
            writers.append(stack.enter_context(jsonl_writer(outputs.jsonl)))
        if outputs.csv:
            writers.append(stack.enter_context(csv_writer(outputs.csv)))
        if outputs.bag:
            from headpose_ros.offline.bag_writer import bag_writer

            writers.append(
                stack.enter_context(bag_writer(outputs.bag, self._tracker, self._node.frame_id))
            )
        return writers

    def run(self) -> None:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            pool = stack.enter_context(
                Pool([self._job(n, r, scratch) for n, r in enumerate(self._recordings)])
            )
            writers = self._writers(stack)
            if self._outputs.report:
                report = stack.enter_context(atomic_file(self._outputs.report))
            if None in self._videos:
                add_slide = stack.enter_context(video_writer(self._videos[None], 1.0))
            for job, outcome in pool.results():
                for problem in outcome.problems:
                    pool.bar.write(problem, file=sys.stderr)
                self.problems += outcome.problems
                for row in _take_rows(job):
                    for write in writers:
                        write(row)
                if outcome.slide is not None:
                    add_slide(np.asarray(cv2.imdecode(outcome.slide, cv2.IMREAD_COLOR)))
            self.interrupted = pool.interrupted
            if not self.summary.sources():
                raise HeadPoseError("No frame was analyzed, so nothing is written.")
            if self._outputs.report:
                notes = list(self.problems)
                if self.interrupted:
                    notes.append("The analysis was stopped before the end.")
                with writing(self._outputs.report):
                    report.write(report_page(self.summary, notes).encode(errors="replace"))


def _take_rows(job: Job) -> Iterator[Row]:
    """A job that was stopped before it began has none."""
    if job.rows.exists():
        with job.rows.open() as lines:
            yield from map(Row.from_json, lines)
        job.rows.unlink()
