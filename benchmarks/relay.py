"""A node that answers each image at once with a fixed pose: what transport alone costs."""

from contextlib import suppress

import rclpy
from geometry_msgs.msg import Pose, PoseArray
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image

from headpose_ros.ros.subscription import DEPTH
from headpose_ros.ros.transport import own_transport
from headpose_ros.support.allocator import keep_large_buffers


def main() -> None:
    keep_large_buffers()
    rclpy.init()
    with own_transport():
        node = rclpy.create_node("relay")
    answers = node.create_publisher(PoseArray, "head_pose/poses", 10)

    def answer(image: Image) -> None:
        answers.publish(PoseArray(header=image.header, poses=[Pose()]))

    node.create_subscription(Image, "image_raw", answer, DEPTH)
    # A signal can end the context between two waits, which rclpy reports as a RuntimeError.
    with suppress(KeyboardInterrupt, ExternalShutdownException, RuntimeError):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
