import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from headpose_ros import HeadPoseError
from headpose_ros.imaging.compressed import frame_from_compressed
from headpose_ros.imaging.encodings import frame_from_image
from test.support.pictures import degrees_between, image_fields
from training import portrait

BGR = portrait.scene(640, 480)
GRAY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)
Y, V, U = cv2.split(cv2.cvtColor(BGR, cv2.COLOR_BGR2YCrCb))
JPEG = cv2.imencode(".jpg", BGR)[1].tobytes()


def packed(luma_first):
    chroma = np.dstack([U[:, ::2], V[:, ::2]]).reshape(Y.shape)
    return np.dstack([Y, chroma] if luma_first else [chroma, Y])


def planar(encoding, first, second, every):
    chroma = np.dstack([first[::every, ::every], second[::every, ::every]]).reshape(-1, 640)
    return image_fields(np.r_[Y, chroma], encoding, height=480)


def mosaic(pattern):
    raw = np.empty_like(GRAY)
    for index, colour in enumerate(pattern):
        cell = np.s_[index // 2 :: 2, index % 2 :: 2]
        raw[cell] = BGR[..., "bgr".index(colour)][cell]
    return raw


def wide(pixels, bits=16):
    return pixels.astype(np.uint16) << (bits - 8)


ALPHA = np.full_like(GRAY, 255)
COLOUR = {
    "rgb8": image_fields(BGR[..., ::-1], "rgb8"),
    "rgb8 with padding": image_fields(
        np.pad(BGR[..., ::-1], ((0, 0), (0, 1), (0, 0))), "rgb8", 1984
    ),
    "8UC3": image_fields(BGR, "8UC3"),
    "bgra8": image_fields(np.dstack([BGR, ALPHA]), "bgra8"),
    "rgba8": image_fields(np.dstack([BGR[..., ::-1], ALPHA]), "rgba8"),
    "rgb16": image_fields(wide(BGR[..., ::-1]), "rgb16"),
    **{name: image_fields(packed(False), name) for name in ("yuv422", "uyvy")},
    **{name: image_fields(packed(True), name, 1300) for name in ("yuv422_yuy2", "yuyv")},
    "nv12": planar("nv12", U, V, 2),
    "nv21": planar("nv21", V, U, 2),
    "nv21 with both planes in step": SimpleNamespace(
        **vars(planar("nv21", V, U, 2)) | {"step": 960}
    ),
    "nv24": planar("nv24", U, V, 1),
    **{p: image_fields(mosaic(p), f"bayer_{p}8") for p in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer, 12 bits": image_fields(wide(mosaic("grbg"), 12), "bayer_grbg16", big_endian=True),
}
MONO = {
    "mono8": image_fields(GRAY, "mono8"),
    "8UC1": image_fields(GRAY, "8UC1", 700),
    "mono16": image_fields(wide(GRAY), "mono16", 1283),
    "mono16, 10 bits, big-endian": image_fields(wide(GRAY, 10), "mono16", big_endian=True),
    "16UC1, 12 bits": image_fields(wide(GRAY, 12), "16UC1"),
}


@pytest.mark.parametrize("name", [*COLOUR, *MONO])
def test_every_encoding_gives_the_same_pose_and_picture(tracker, name):
    frame = frame_from_image((COLOUR | MONO)[name])
    (head,), (expected,) = tracker.estimate(frame), tracker.estimate(BGR)
    assert degrees_between(head.orientation, expected.orientation) < 0.5
    assert head.position == pytest.approx(expected.position, abs=0.005)
    picture = BGR if name in COLOUR else np.dstack([GRAY] * 3)
    # OpenCV takes packed YUV to be of video range, and stretches it.
    assert np.abs(frame.bgr[:, :640] - picture.astype(int)).mean() < (12 if "y" in name else 2.5)


@pytest.mark.parametrize("name", ["rgb8", "bgra8", "rgba8", "yuv422", "rggb", "gbrg", "mono8"])
def test_agrees_with_cv_bridge(name):
    cv_bridge = pytest.importorskip("cv_bridge", reason="cv_bridge comes only with a ROS install")
    message = (COLOUR | MONO)[name]
    expected = cv_bridge.CvBridge().imgmsg_to_cv2(message, "bgr8")
    assert np.array_equal(frame_from_image(message).bgr, expected)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data": bytes(1000)}, "has 1000 bytes"),
        ({"step": 640}, "step is 640"),
        ({"encoding": "h264"}, "'h264' is not supported"),
        ({"width": 0, "height": 0, "step": 0, "data": b""}, "0x0"),
        ({"width": 20000, "height": 20000, "step": 60000}, "limit is 8192"),
        ({"encoding": "nv12", "step": 640, "data": bytes(640 * 480)}, "need 460800"),
    ],
)
def test_a_bad_frame_names_its_fault(changes, cause):
    with pytest.raises(HeadPoseError, match=cause):
        frame_from_image(SimpleNamespace(**vars(image_fields(BGR, "bgr8")) | changes))


def compressed(data, name="jpeg"):
    return frame_from_compressed(SimpleNamespace(format=name, data=data))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        *((name, JPEG) for name in ("jpeg", "jpg", "", "rgb8; jpeg compressed bgr8")),
        ("jpeg", JPEG + bytes(999)),
        ("yuv422_yuy2; jpeg compressed mono8", cv2.imencode(".jpg", GRAY)[1].tobytes()),
        ("png", cv2.imencode(".png", BGR)[1].tobytes()),
        ("16UC1; png compressed ", cv2.imencode(".png", wide(GRAY, 10))[1].tobytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_compressed_frames(tracker, name, data):
    (head,), (expected,) = tracker.estimate(compressed(data, name)), tracker.estimate(BGR)
    assert degrees_between(head.orientation, expected.orientation) < 1
    assert head.box == pytest.approx(expected.box, abs=2)


def test_a_large_jpeg_is_decoded_small_but_answered_in_its_own_pixels(tracker):
    image = portrait.scene(1921, 1083)
    (head,) = tracker.estimate(compressed(cv2.imencode(".jpg", image)[1].tobytes()))
    (expected,) = tracker.estimate(image)
    assert head.box == pytest.approx(expected.box, abs=3)
    assert degrees_between(head.orientation, expected.orientation) < 1


def test_a_jpeg_cut_anywhere_is_refused():
    for length in np.random.default_rng(0).integers(0, len(JPEG) - 1, 200):
        with pytest.raises(HeadPoseError, match=r"cut short|not JPEG"):
            compressed(JPEG[:length])


def test_headers_that_claim_too_much_are_refused_undecoded():
    at = JPEG.index(b"\xff\xc0") + 5
    png = cv2.imencode(".png", GRAY)[1].tobytes()
    for data in (
        JPEG[:at] + struct.pack(">HH", 60000, 60000) + JPEG[at + 4 :],
        png[:16] + struct.pack(">II", 60000, 60000) + png[24:],
    ):
        with pytest.raises(HeadPoseError, match="60000x60000"):
            compressed(data)


def test_8k_works(tracker):
    image = cv2.resize(GRAY[60:420], (7680, 4320))
    (head,) = tracker.update(frame_from_image(image_fields(image, "mono8")), 0.0)
    assert degrees_between(head.orientation, tracker.estimate(GRAY[60:420])[0].orientation) < 2
