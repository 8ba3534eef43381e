import csv
from pathlib import Path

import numpy as np
import pytest

from headpose_ros import AttentionMonitor, Head
from headpose_ros.geometry import rotations
from headpose_ros.offline.gathering import Gathering
from headpose_ros.offline.jobs.job import Job, Outcome
from headpose_ros.offline.jobs.origin import Origin
from headpose_ros.offline.jobs.parts import Parts
from headpose_ros.offline.jobs.results import Record
from headpose_ros.offline.outputs import Outputs
from headpose_ros.offline.report.page import Making
from headpose_ros.offline.rows import Row
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.sources.videos import Video


@pytest.fixture
def head():
    def head(number, target="camera", pitch=0.0, eyes_open=1.0):
        turn = rotations.from_euler(0.0, np.radians(pitch), 0.0)
        return Head(
            id=number,
            box=(0.0, 0.0, 50.0, 50.0),
            position=np.array([0.0, 0.0, 1.0]),
            orientation=np.array(rotations.multiply(rotations.FRONTAL, turn)),
            covariance=np.eye(6),
            confidence=1.0,
            attention="front",
            attention_scores={"front": 1.0},
            target=target,
            target_score=1.0,
            gaze=np.array([0.0, 0.0, -1.0]) if eyes_open else None,
            eyes_open=eyes_open,
        )

    return head


@pytest.fixture
def study(tmp_path):
    """Takes (stamp, heads) for each frame, writes report.html as `analyze` does,
    and gives the summary's rows."""
    outputs = Outputs(summary=tmp_path / "all.csv", report=tmp_path / "report.html")
    origin, settings = Origin("1.2.3", ()), TrackerSettings()

    def study(frames, source="a.mp4"):
        job = Job(
            source=source,
            recording=Video(Path(source)),
            settings=settings,
            camera=None,
            origin=origin,
            parts=outputs.parts(),
            thumbnails=False,
            video=None,
            draft=tmp_path,
            kept=None,
        )
        record, monitor = Record(assumed_fov=60.0), AttentionMonitor()
        with Parts(job, tmp_path, record) as parts:
            row = None
            for number, (stamp, heads) in enumerate(frames):
                if row:
                    parts.add(row)
                row = Row(source, number, stamp, heads, events=monitor.update(stamp, heads))
            parts.add(row._replace(events=[*row.events, *monitor.finish()]))
            parts.finish()
        making = Making(origin, {"attend_to": source}, 0.01)
        with Gathering(outputs, None, settings, "", making, False, print) as gathering:
            gathering.add(job, Outcome(record, tmp_path))
            gathering.finish(was_interrupted=False)
        return _rows_of(outputs.summary)

    return study


def _rows_of(path):
    with path.open(newline="") as lines:
        yield from csv.DictReader(lines)
