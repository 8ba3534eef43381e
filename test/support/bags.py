"""Writes bags of the portrait, as a camera's driver would have."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from headpose_ros.offline.bag_writer import Types
from training import portrait

START, PERIOD, FOCAL = 1_700_000_000_123_456_789, 50_000_000, 900.0


def write_bag(
    path, kind="mcap", topics=("/cam/image_raw",), frames=12, compression=None, start=START, sway=1
):
    types = Types()
    if kind == "ros1":
        types.store, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
        writer.chunk_threshold = 100_000
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    serialize = types.store.serialize_ros1 if kind == "ros1" else types.store.serialize_cdr
    connections = {}

    def write(topic, message, time):
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(time, 10**9)
        message.header.frame_id = "eye"
        if topic not in connections:
            connections[topic] = writer.add_connection(
                topic, message.__msgtype__, typestore=types.store
            )
        # Recorded later than it was taken.
        writer.write(connections[topic], time + 7_000_000, serialize(message, message.__msgtype__))

    info = types.new("sensor_msgs/CameraInfo")
    info.width, info.height = 320, 240
    getattr(info, "K" if kind == "ros1" else "k")[:] = FOCAL, 0, 160, 0, FOCAL, 120, 0, 0, 1
    with writer:
        for number in range(frames):
            pixels = portrait.scene(320, 240, phase=sway * number / 80)
            for topic in topics:
                if topic.endswith("compressed"):
                    message = types.new("sensor_msgs/CompressedImage")
                    message.format, message.data = "jpeg", cv2.imencode(".jpg", pixels)[1].ravel()
                else:
                    message = types.new("sensor_msgs/Image")
                    message.height, message.width, message.step, message.encoding = (
                        240,
                        320,
                        960,
                        "bgr8",
                    )
                    message.data = np.ravel(pixels)
                write(topic, message, start + number * PERIOD)
            write("/cam/camera_info", info, start + number * PERIOD + 1000)
    return path
