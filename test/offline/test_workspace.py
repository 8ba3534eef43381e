import shutil

import pytest

from headpose_ros import HeadPoseError
from headpose_ros.offline.jobs import workspace


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "POLL_SECONDS", -1.0)
    space = workspace.Workspace(tmp_path)
    space.open()
    return space, workspace.Pulse(space.draft(0))


def test_a_stopped_run_lets_its_jobs_end_in_good_order(opened):
    space, pulse = opened
    space.stop()
    pulse.beat(1)
    assert pulse.is_stopped


def test_a_job_of_a_killed_run_fails_and_so_keeps_nothing(opened):
    space, pulse = opened
    shutil.rmtree(space.folder)
    with pytest.raises(HeadPoseError, match="has gone"):
        pulse.beat(1)
