import itertools
import random

import cv2
import pytest

from headpose_ros import HeadPoseError
from headpose_ros.sources.capture import Capture, has_gstreamer
from test.support.pictures import with_heads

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


@pytest.mark.skipif(not has_gstreamer(), reason="this OpenCV has no GStreamer")
@pytest.mark.parametrize("sink", ["", " ! appsink", "!appsink drop=true"])
@pytest.mark.parametrize("layout", ["NV12", "I420", "YUY2", "UYVY", "RGBA", "GRAY8", "BGRx"])
def test_any_layout_at_a_pipelines_end_gives_the_same_pose(tracker, tmp_path, layout, sink):
    picture = with_heads((250, 200, 150, 10))
    cv2.imwrite(str(tmp_path / "face.png"), picture)
    pipeline = f"filesrc location={tmp_path}/face.png ! pngdec ! imagefreeze ! videoconvert"
    frame = next(Capture(f"{pipeline} ! video/x-raw,format={layout}{sink}").frames(loop=True))
    (head,), (expected,) = tracker.estimate(frame), tracker.estimate(picture)
    assert (frame.width, frame.height) == (640, 480)
    assert head.angles == pytest.approx(expected.angles, abs=1.5)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("rtsp://admin:p@ss!@camera.invalid/main?token=1", "rtsp://camera.invalid"),
        ("rtsp://camera.invalid:554/user=a&password=b", "rtsp://camera.invalid:554"),
        ("rtsp://admin:pa/ss@camera.invalid:554/main", "rtsp://camera.invalid:554"),
        ("http://[::1]:80?pwd=b", "http://[::1]:80"),
        ("rtsp://admin:123/456@camera.invalid/main", "rtsp://***"),
        ("rtsp://camera.invalid/user=a&password=b@secret", "rtsp://***"),
    ],
)
def test_a_stream_is_named_by_scheme_host_and_port(url, name):
    assert Capture(url).name == name


def test_no_part_of_any_password_is_in_a_name():
    chance = random.Random(0)
    for _ in range(3000):
        password = "".join(chance.choices("XYZ789@/:?#&=! ", k=chance.randint(1, 8)))
        for url in (
            f"rtsp://me:{password}@cam:554/a",
            f"rtsp://cam:554/user=me&password={password}",
        ):
            assert not set(Capture(url).name) & set("XYZ789"), url


def test_a_pipelines_password_is_not_in_its_error(monkeypatch):
    monkeypatch.setattr("headpose_ros.sources.capture.PIPELINE_START_SECONDS", 1.0)
    with pytest.raises(HeadPoseError) as refusal:
        Capture('nosuchsrc user-pw="sec ret" location=rtsp://a:secret@cam.invalid ! fakesink')
    assert "sec" not in str(refusal.value)


def test_a_missing_device_is_an_error_for_those_who_cannot_wait():
    with pytest.raises(HeadPoseError, match="plugged in"):
        next(Capture("/dev/video987").frames(loop=False, wait=False))
