import threading
from contextlib import closing

import pytest

from headpose_ros.imaging.frame import as_frame
from headpose_ros.settings.parameters import TrackerSettings
from headpose_ros.sources.capture import Capture
from headpose_ros.support.demo_clip import DEMO_CLIP
from headpose_ros.view.session import Session
from test.support.demo import AT_EACH_OTHER, RATE, demo_frames


def test_a_files_events_are_in_its_own_time_at_any_speed(monkeypatch):
    played = threading.Event()

    def unpaced(loop):
        yield from map(as_frame, demo_frames()[: round(AT_EACH_OTHER * RATE)])
        played.set()

    capture = Capture(str(DEMO_CLIP))
    monkeypatch.setattr(capture, "frames", unpaced)
    with closing(Session(capture, None, TrackerSettings(backend="cpu"), 0.0)) as session:
        assert played.wait(60)
        events = session.snapshot()["events"]
    starts = [event["start"] for event in events if event["target"] == "h2"]
    assert starts and starts[-1] == pytest.approx(2.3, abs=0.4)
