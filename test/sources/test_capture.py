import itertools

import pytest

from headpose_ros import HeadPoseError
from headpose_ros.sources.capture import Capture, has_gstreamer

PIPELINE = "videotestsrc is-live=true ! video/x-raw,width=320,height=240"


@pytest.mark.skipif(not has_gstreamer(), reason="this OpenCV has no GStreamer")
def test_a_gstreamer_pipeline(monkeypatch):
    frames = itertools.islice(Capture(PIPELINE).frames(loop=True), 3)
    assert [frame.bgr.shape for frame in frames] == [(240, 320, 3)] * 3
    monkeypatch.setattr("headpose_ros.sources.capture.PIPELINE_START_SECONDS", 1.0)
    with pytest.raises(HeadPoseError, match="does not start"):
        Capture("nosuchelement ! fakesink")


@pytest.mark.skipif(has_gstreamer(), reason="this OpenCV has GStreamer")
def test_a_pipeline_with_no_gstreamer_names_the_cure():
    with pytest.raises(HeadPoseError, match="no GStreamer"):
        Capture(PIPELINE)


def test_passwords_stay_out_of_the_name():
    assert (
        Capture("rtsp://admin:p@ss!@camera.invalid/main?token=1").name
        == "rtsp://***camera.invalid/main?***"
    )


def test_a_missing_device_is_an_error_for_those_who_cannot_wait():
    with pytest.raises(HeadPoseError, match="plugged in"):
        next(Capture("/dev/video987").frames(loop=False, wait=False))
