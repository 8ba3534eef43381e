"""Cameras that die, freeze, lose frames or tell the wrong time."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import array
import itertools
import random

import cv2
import numpy as np
from rclpy.context import Context
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage

from test.support.pictures import compressed_depth, with_heads
from test.support.ros import image

PICTURE = with_heads((160, 120, 90), size=(320, 240))
ONE = image(PICTURE)


@pytest.fixture
def attention(probe):
    return probe.heard["head_pose/attention"]


@pytest.fixture
def poses(probe):
    return probe.listen("head_pose", "geometry_msgs/PoseStamped")


def live_frames():
    noise = np.random.default_rng(0).integers(0, 3, (2, *PICTURE.shape), np.uint8)
    return itertools.cycle([image(cv2.add(PICTURE, grain)) for grain in noise])


def test_a_dead_camera_gives_one_empty_result_and_an_error(probe, attention):
    everyone = probe.listen("head_pose/poses", "geometry_msgs/PoseArray")
    status, camera = probe.diagnostics(), probe.camera()
    probe.start()
    for _ in range(2):
        probe.show(camera, ONE, lambda: status()["level"] == "OK" and everyone[-1].poses)
        attention.clear()
        probe.until(lambda: status()["level"] == "ERROR")
        probe.spin(0.5)
        assert [message.data for message in attention].count("none") == 1
        assert attention[-1].data == "none" and not everyone[-1].poses and status()["heads"] == "0"


def test_a_frozen_camera_is_no_head_until_it_moves_again(probe, attention):
    status, camera, frames = probe.diagnostics(), probe.camera(), live_frames()
    probe.start(frozen_seconds=0.8)

    def film():
        probe.publish(camera, next(frames))

    probe.until(lambda: status()["level"] == "OK", film)
    probe.spin(1.2, film)
    assert {message.data for message in attention} == {"front"}
    probe.show(camera, ONE, lambda: "frozen" in status()["message"])
    probe.spin(0.4, lambda: probe.publish(camera, ONE))
    assert status()["level"] == "ERROR"
    assert [message.data for message in attention[-2:]] == ["front", "none"]
    probe.until(lambda: status()["level"] == "OK" and attention[-1].data == "front", film)


@pytest.mark.parametrize("case", ["photo", "simulator"])
def test_what_only_seems_frozen(probe, attention, tmp_path, case):
    cv2.imwrite(str(tmp_path / "photo.png"), PICTURE)
    camera = probe.camera()
    given = {"source": str(tmp_path / "photo.png")} if case == "photo" else {"use_sim_time": True}
    probe.start(frozen_seconds=0.2, **given)
    probe.show(camera, ONE, lambda: len(attention) > 10)
    assert {message.data for message in attention} == {"front"}


def test_lost_frames_are_told_from_the_stamps(probe):
    status, camera, chance = probe.diagnostics(), probe.camera(), random.Random(0)
    probe.start()
    probe.until(
        lambda: "frames are lost" in status()["message"],
        lambda: probe.publish(camera, ONE, step=chance.choice([1, 1, 2, 4]) / 30),
    )
    assert status()["level"] == "WARN" and 25 < int(status()["frames lost (%)"]) < 70


def test_a_late_frame_is_dropped_and_the_id_stays(probe):
    faces = probe.listen("head_pose/markers", "visualization_msgs/MarkerArray")
    status, camera = probe.diagnostics(), probe.camera()
    probe.start()
    steps = itertools.cycle([0.05, 0.05, -0.001])
    probe.until(
        lambda: "stamp is before" in status()["message"] and len(faces) > 8,
        lambda: probe.publish(camera, ONE, step=next(steps)),
    )
    markers = [message.markers[0] for message in faces]
    stamps = [(marker.header.stamp.sec, marker.header.stamp.nanosec) for marker in markers]
    assert stamps == sorted(stamps) and {marker.id for marker in markers} == {1}


def test_frames_with_no_stamp_get_the_time_at_which_they_came(probe, poses):
    camera, node = probe.camera(), probe.start()
    probe.until(lambda: len(poses) > 2, lambda: camera.publish(image(PICTURE)))
    assert poses[-1].header.stamp.sec == pytest.approx(
        node.get_clock().now().nanoseconds / 1e9, abs=30
    )


@pytest.mark.parametrize("topic", ["cam/image_compressed", "cam/jpeg", "cam/raw/compressed"])
def test_the_type_comes_from_the_publisher_not_the_name(probe, poses, topic):
    message = ONE
    if "raw" not in topic:
        message = CompressedImage(data=array.array("B", cv2.imencode(".jpg", PICTURE)[1].tobytes()))
    probe.start(image=topic)
    # One DDS participant cannot have a topic with two types, so the camera gets its own.
    context = Context()
    context.init(args=[])
    driver = Node("driver", namespace=probe.namespace, context=context)
    try:
        probe.show(driver.create_publisher(type(message), topic, 1), message, lambda: poses)
    finally:
        driver.destroy_node()
        context.shutdown()
    assert poses[-1].pose.position.z == pytest.approx(0.55, abs=0.1)


def test_depth_that_comes_after_its_image_is_used_and_so_is_compressed_depth(probe, poses):
    camera = probe.camera()
    sensor = probe.camera("depth/compressedDepth", "sensor_msgs/CompressedImage")
    probe.start(depth="depth/compressedDepth", smoothing=0.0)
    fields = compressed_depth(np.full((240, 320), 1500, np.uint16))
    depth = CompressedImage(format=fields.format, data=array.array("B", fields.data))

    def both():
        probe.publish(camera, ONE, step=0.2)
        probe.executor.spin_once(timeout_sec=0.002)
        probe.publish(sensor, depth, step=0)

    probe.until(lambda: poses and poses[-1].pose.position.z == pytest.approx(1.5), both)


def test_depth_that_cannot_be_right_or_that_stops_is_flagged(probe, poses):
    status, camera, sensor = probe.diagnostics(), probe.camera(), probe.camera("depth")
    probe.start(depth="depth")

    def both():
        probe.publish(sensor, image(np.full((240, 320), 800, np.float32), "32FC1"))
        probe.publish(camera, ONE, step=0)

    probe.until(lambda: "puts a head at 800.00 m" in status()["message"], both)
    probe.show(camera, ONE, lambda: "No depth image on depth" in status()["message"])
    assert status()["level"] == "WARN" and max(pose.pose.position.z for pose in poses) < 1


def test_an_identity_k_is_named_and_not_used(probe, poses):
    status, camera = probe.diagnostics(), probe.camera()
    lens = probe.camera("camera_info", "sensor_msgs/CameraInfo")
    probe.start()

    def both():
        lens.publish(CameraInfo(width=320, height=240, k=np.eye(3).ravel()))
        probe.publish(camera, ONE)

    probe.until(lambda: "focal length in K is 1 " in status()["message"], both)
    assert status()["calibration"].startswith("fov of 60")
    assert poses[-1].pose.position.z == pytest.approx(0.55, abs=0.1)
