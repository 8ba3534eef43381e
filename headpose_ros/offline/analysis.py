"""A whole analysis: recordings in, the chosen outputs written."""

from __future__ import annotations

import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.calibration import is_rectified
from headpose_ros.geometry.camera import Camera
from headpose_ros.offline.pool import Pool
from headpose_ros.offline.report import report_page
from headpose_ros.offline.rows import Row, Writer
from headpose_ros.offline.summary import Summary
from headpose_ros.offline.tables import csv_writer, jsonl_writer
from headpose_ros.offline.worker import Job, ready_tracker
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings
from headpose_ros.sources.bag_storage import BAG_SUFFIXES
from headpose_ros.sources.bags import Bag
from headpose_ros.sources.photos import Photo, read_photo
from headpose_ros.sources.recording import Recording
from headpose_ros.sources.videos import check_video_name, video_writer
from headpose_ros.support.files import atomic_path


@dataclass(frozen=True)
class Outputs:
    jsonl: Path | None = None
    csv: Path | None = None
    video: Path | None = None
    bag: Path | None = None
    report: Path | None = None


class Analysis:
    """Everything is checked when it is made, before any work is done."""

    def __init__(
        self,
        recordings: list[Recording],
        outputs: Outputs,
        settings: tuple[TrackerSettings, NodeSettings],
        photo_face_size: float,
        overwrite: bool,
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
        self._check_outputs(overwrite)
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

    def _check_outputs(self, overwrite: bool) -> None:
        outputs = self._outputs
        paths = [
            *filter(None, (outputs.jsonl, outputs.csv, outputs.bag, outputs.report)),
            *self._videos.values(),
        ]
        inputs = {recording.path.resolve() for recording in self._recordings}
        targets = [path.resolve() for path in paths]
        for path, target in zip(paths, targets):
            if targets.count(target) > 1 or not inputs.isdisjoint([target, *target.glob("*")]):
                raise HeadPoseError(f"{path} is an input or another output. Choose another name.")
            if not path.exists():
                continue
            if not overwrite:
                raise HeadPoseError(f"{path} exists. Choose another name, or add --overwrite.")
            is_folder = path == outputs.bag and path.suffix.lower() != ".mcap"
            if not (path.is_dir() and _is_only_a_bag(path) if is_folder else path.is_file()):
                raise HeadPoseError(
                    f"{path} is not such an output, and is left alone. Choose another name."
                )

    def _job(self, number: int, recording: Recording, scratch: Path) -> Job:
        rows, camera = scratch / f"{number}.jsonl", self._cameras[False]
        if isinstance(recording, Photo):
            slide = rows.with_suffix(".jpg") if self._videos else None
            return Job(recording, self._for_photos, camera, rows, slide)
        if isinstance(recording, Bag) and camera:
            with suppress(HeadPoseError):  # The job itself will report it.
                camera = self._cameras[is_rectified(recording.topic())]
        return Job(recording, self._tracker, camera, rows, self._videos.get(recording))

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
                report = stack.enter_context(atomic_path(self._outputs.report))
                report.touch()
            if None in self._videos:
                add_slide = stack.enter_context(video_writer(self._videos[None], 1.0))
            for job, problems in pool.results():
                for problem in problems:
                    pool.bar.write(problem, file=sys.stderr)
                self.problems += problems
                if job.rows.exists():
                    with job.rows.open() as lines:
                        for row in map(Row.from_json, lines):
                            for write in writers:
                                write(row)
                    job.rows.unlink()
                if isinstance(job.recording, Photo) and job.video and job.video.exists():
                    add_slide(read_photo(job.video).bgr)
                    job.video.unlink()
            self.interrupted = pool.interrupted
            if not self.summary.sources():
                raise HeadPoseError("No frame was analyzed, so nothing is written.")
            if self._outputs.report:
                notes = (
                    self.problems + ["The analysis was stopped before the end."] * self.interrupted
                )
                report.write_text(
                    report_page(self.summary, notes), encoding="utf-8", errors="replace"
                )


def _is_only_a_bag(folder: Path) -> bool:
    return all(
        file.name == "metadata.yaml" or file.suffix in BAG_SUFFIXES for file in folder.iterdir()
    )
