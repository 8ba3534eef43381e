"""Subscribes to the annotated image as RViz does, on Fast DDS's defaults."""

import itertools
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image

from headpose_ros.support.allocator import keep_large_buffers


def main() -> None:
    keep_large_buffers()
    rclpy.init()
    node, shown = rclpy.create_node("viewer"), itertools.count()

    def count(_: object) -> None:
        next(shown)

    node.create_subscription(Image, "head_pose/image", count, 1, raw=True)
    with suppress(KeyboardInterrupt, ExternalShutdownException, RuntimeError):
        rclpy.spin(node)
    print(next(shown))


if __name__ == "__main__":
    main()
