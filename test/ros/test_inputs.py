import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import array

import cv2
import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage

from headpose_ros.ros import feeds
from headpose_ros.sources import capture
from test.support.paths import data
from test.support.pictures import clip, with_heads, write_clip
from test.support.ros import BEST_EFFORT, image, xyz

ONE = with_heads((160, 120, 90), size=(320, 240))


@pytest.fixture
def poses(probe):
    return probe.listen("head_pose", "geometry_msgs/PoseStamped")


def jpeg(pixels, cut=None):
    return CompressedImage(
        format="jpeg", data=array.array("B", cv2.imencode(".jpg", pixels)[1].tobytes()[:cut])
    )


def info(focal, width=320, height=240, **fields):
    return CameraInfo(
        width=width,
        height=height,
        k=np.array([focal, 0, width / 2, 0, focal, height / 2, 0, 0, 1]),
        **fields,
    )


def test_cameras_that_start_late_and_restart_with_another_qos_and_size(probe, poses):
    probe.start()
    probe.spin(0.3)
    for qos, picture in ((BEST_EFFORT, ONE), (1, with_heads((320, 240, 180))), (BEST_EFFORT, ONE)):
        camera = probe.camera(qos=qos)
        wanted = ReliabilityPolicy.RELIABLE if qos == 1 else ReliabilityPolicy.BEST_EFFORT

        def matched(wanted=wanted):
            readers = probe.node.get_subscriptions_info_by_topic(f"{probe.namespace}/image_raw")
            return [reader.qos_profile.reliability for reader in readers] == [wanted]

        probe.until(matched)
        poses.clear()
        probe.show(camera, image(picture), lambda: len(poses) > 2)
        probe.node.destroy_publisher(camera)


def test_a_remapped_compressed_topic_and_its_sibling_camera_info(probe, poses):
    status = probe.diagnostics()
    probe.start(arguments=["-r", "image_raw:=cam/image_raw/compressed"])
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    probe.camera("cam/camera_info", "sensor_msgs/CameraInfo", latched).publish(info(900.0))
    camera = probe.camera("cam/image_raw/compressed", "sensor_msgs/CompressedImage")
    probe.show(
        camera, jpeg(ONE), lambda: poses and status()["calibration"].startswith("CameraInfo")
    )
    assert poses[-1].pose.position.z == pytest.approx(900 * 0.063 / (43 * 90 / 122), rel=0.15)


def test_camera_info_that_is_absent_unusable_for_another_size_or_changing(probe, poses):
    status, camera = probe.diagnostics(), probe.camera()
    lens = probe.camera("camera_info", "sensor_msgs/CameraInfo")
    probe.start(smoothing=0)
    probe.show(camera, image(ONE), lambda: poses and "no CameraInfo" in status()["calibration"])
    per_pixel = poses[-1].pose.position.z / 277.1
    for message, said, focal in (
        (info(800.0, 640, 480), "scaled from 640x480", 400),
        (CameraInfo(), "uncalibrated", 277),
        (info(1200.0, 640, 480, binning_x=2, binning_y=2), "(no distortion)", 600),
        (info(500.0, d=[np.nan] * 5, distortion_model="plumb_bob"), "not finite", 277),
    ):
        probe.until(
            lambda said=said: said in status()["calibration"],
            lambda message=message: (lens.publish(message), probe.publish(camera, image(ONE))),
        )
        probe.spin(0.2, lambda: probe.publish(camera, image(ONE)))
        assert poses[-1].pose.position.z == pytest.approx(per_pixel * focal, rel=0.08)
    assert np.isfinite([xyz(pose.pose.position) for pose in poses]).all()


def test_depth(probe, poses):
    camera, sensor = probe.camera(), probe.camera("depth")
    probe.start(depth="depth")

    def both():
        probe.publish(sensor, image(np.full((240, 320), 2500, np.uint16), "16UC1"))
        probe.publish(camera, image(ONE))

    probe.until(lambda: poses and poses[-1].pose.position.z == pytest.approx(2.5, abs=0.01), both)


def test_bad_frames_are_dropped_counted_and_logged_once(probe, poses, capfd):
    status, camera = probe.diagnostics(), probe.camera()
    probe.start()
    probe.show(camera, image(ONE), lambda: poses)
    probe.spin(0.2)
    poses.clear()
    for bad in (image(ONE, data=bytes(9)), image(ONE, "h264"), image(ONE, width=0, height=0)):
        probe.spin(0.25, lambda bad=bad: probe.publish(camera, bad))
    probe.until(lambda: sum(key.startswith("dropped:") for key in status()) == 3)
    errors = [line for line in capfd.readouterr().err.splitlines() if "ERROR" in line]
    assert (
        not poses
        and len(errors) == 3
        and "has 9 bytes" in errors[0]
        and int(status()["frames dropped"]) > 3
    )
    probe.show(camera, image(ONE), lambda: poses and status()["message"] == "OK")
    assert status()["backend"].startswith("cpu") and float(status()["rate out (Hz)"]) > 0


def test_a_cut_jpeg_is_dropped(probe, poses):
    status, camera = (
        probe.diagnostics(),
        probe.camera("a/compressed", "sensor_msgs/CompressedImage"),
    )
    probe.start(image="a/compressed")
    probe.show(camera, jpeg(ONE, cut=-200), lambda: "cut short" in status()["message"])
    assert not poses


def test_the_wrong_topic_gives_one_warning_that_lists_the_right_ones(probe, capfd):
    probe.camera("usb/image_color")
    probe.start()
    probe.spin(feeds.SILENCE_SECONDS + 1.5)
    (line,) = (line for line in capfd.readouterr().err.splitlines() if "No image has come" in line)
    assert (
        f"{probe.namespace}/usb/image_color" in line
        and "image:=" in line
        and "head_pose/image" not in line
    )


def test_the_turning_clip_is_answered_frame_for_frame(probe, poses):
    frames, camera = [pixels for _, pixels in clip("turning")], probe.camera()
    attention = probe.heard["head_pose/attention"]
    probe.start()
    probe.show(camera, image(frames[0]), lambda: poses and attention)
    probe.spin(0.2)
    poses.clear()
    for pixels in frames:
        count = len(attention)
        probe.publish(camera, image(pixels))
        probe.until(lambda count=count: len(attention) > count)
    assert len(poses) > 0.9 * len(frames)
    assert {"left_45", "right_45"} <= {message.data for message in attention}


def test_real_cameras_messages(probe):
    from headpose_ros.sources.bags.storage import BagStorage

    camera, attention = (
        probe.camera("c/compressed", "sensor_msgs/CompressedImage"),
        probe.heard["head_pose/attention"],
    )
    probe.start(image="c/compressed")
    formats = set()
    for name in ("ctu_vras-compressed", "fiducials-jpeg-with-info"):
        with BagStorage(data(f"cameras/{name}.bag")) as bag:
            for record in bag.records(
                [topic for topic, _ in bag.topics if topic.endswith("compressed")]
            ):
                stored = bag.message(record)
                probe.spin(0.1)
                attention.clear()
                formats.add(stored.format)
                probe.show(
                    camera,
                    CompressedImage(
                        format=stored.format, data=array.array("B", stored.data.tobytes())
                    ),
                    lambda: attention,
                )
                assert attention[-1].data == "none"
    assert len(formats) == 4


def test_a_file_source_loops_and_is_stamped_by_the_nodes_clock(probe, poses, tmp_path):
    node = probe.start(source=str(write_clip(tmp_path / "a!b.mp4", frames=4)), frame_id="lens")
    probe.until(lambda: len(poses) > 10)
    stamps = [pose.header.stamp.sec + pose.header.stamp.nanosec / 1e9 for pose in poses]
    assert poses[-1].header.frame_id == "lens" and not node.finished
    assert stamps == sorted(stamps) and stamps[-1] == pytest.approx(
        node.get_clock().now().nanoseconds / 1e9, abs=10
    )


def test_simulated_time(probe, poses, tmp_path):
    clock, status = probe.camera("/clock", "rosgraph_msgs/Clock"), probe.diagnostics()
    probe.start(source=str(write_clip(tmp_path / "clip.mp4", frames=4)), use_sim_time=True)
    tick = clock.msg_type()
    tick.clock.sec = 42
    probe.until(
        lambda: poses and poses[-1].header.stamp.sec == 42 and status()["rate out (Hz)"],
        lambda: clock.publish(tick),
    )


def test_a_device_that_is_unplugged_is_opened_again(probe, poses, monkeypatch, caplog):
    mode = {}

    class Device:
        plugged = True

        def __init__(self, number, api):
            assert (number, api) == (7, cv2.CAP_V4L2)
            self.alive, self.get, self.set = Device.plugged, mode.get, mode.__setitem__

        def isOpened(self):
            return self.alive

        def read(self):
            capture.time.sleep(0.02)
            self.alive &= Device.plugged
            return self.alive, ONE if self.alive else None

        def release(self):
            self.alive = False

    monkeypatch.setattr(cv2, "VideoCapture", Device)
    probe.start(source=7, source_width=1280, source_height=720, source_rate=15)
    probe.until(lambda: poses)
    assert mode == {
        cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG"),
        cv2.CAP_PROP_FRAME_WIDTH: 1280,
        cv2.CAP_PROP_FRAME_HEIGHT: 720,
        cv2.CAP_PROP_FPS: 15,
    }
    Device.plugged = False
    probe.until(lambda: "gives no frames" in caplog.text)
    poses.clear()
    Device.plugged = True
    probe.until(lambda: poses)
    assert caplog.text.count("gives no frames") == 1
