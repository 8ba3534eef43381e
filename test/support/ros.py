"""A probe that talks to the node over real DDS, as a user's program would."""

import array
import itertools
import os
import time
from collections import defaultdict

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from headpose_ros.ros.node import HeadPoseNode
from headpose_ros.ros.types import message_class
from test.support.pictures import image_fields

LEVELS = {b"\x00": "OK", b"\x01": "WARN", b"\x02": "ERROR"}
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# Most tests show one picture over and over.
DEFAULTS = {"backend": "cpu", "frozen_seconds": 0.0}
_numbers = itertools.count(1)


def image(pixels, encoding="bgr8", **changes):
    fields = vars(image_fields(pixels, encoding)) | changes
    return Image(**fields | {"data": array.array("B", fields["data"])})


def xyz(message):
    return [message.x, message.y, message.z]


def xyzw(message):
    return [*xyz(message), message.w]


class Probe:
    """Each has a namespace of its own, so that no test hears what another left behind."""

    def __init__(self):
        self.namespace = f"/robot{os.getpid()}n{next(_numbers)}"
        self.node = Node("probe", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.heard = defaultdict(list)
        self.seconds = 100.0
        self._started = []
        self.listen("head_pose/attention", "std_msgs/String")

    def start(self, namespace=None, arguments=(), **parameters):
        overrides = [
            Parameter(name, value=value) for name, value in (DEFAULTS | parameters).items()
        ]
        node = HeadPoseNode(
            namespace=namespace or self.namespace,
            parameter_overrides=overrides,
            cli_args=["--ros-args", *arguments],
        )
        self._started.append(node)
        self.executor.add_node(node)
        assert node.start()
        return node

    def listen(self, topic, kind):
        self.node.create_subscription(message_class(kind), topic, self.heard[topic].append, 100)
        return self.heard[topic]

    def camera(self, topic="image_raw", kind="sensor_msgs/Image", qos=1):
        return self.node.create_publisher(message_class(kind), topic, qos)

    def until(self, done, each=lambda: None, seconds=20.0, every=0.05):
        deadline, due = time.monotonic() + seconds, 0.0
        while not done():
            assert time.monotonic() < deadline, "it did not happen in time"
            if time.monotonic() > due:
                due = time.monotonic() + every
                each()
            self.executor.spin_once(timeout_sec=0.01)

    def spin(self, seconds, each=lambda: None):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, each)

    def publish(self, publisher, message, frame_id="eye", step=0.05):
        self.seconds += step
        message.header.stamp = rclpy.time.Time(nanoseconds=round(self.seconds * 1e9)).to_msg()
        message.header.frame_id = frame_id
        publisher.publish(message)

    def show(self, publisher, message, done):
        """Publishes a picture over and over, as a camera does."""
        self.until(done, lambda: self.publish(publisher, message))

    def call(self, service, kind, **request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**request))
        self.until(answer.done)
        return answer.result()

    def diagnostics(self):
        """Call it early; it gives a function for this namespace's latest status, as a dict."""
        reports = self.listen("/diagnostics", "diagnostic_msgs/DiagnosticArray")

        def latest():
            ours = [
                s
                for report in reports
                for s in report.status
                if s.name.startswith(self.namespace[1:] + "/")
            ]
            facts = {pair.key: pair.value for pair in ours[-1].values} if ours else {}
            if ours:
                facts |= {"message": ours[-1].message, "level": LEVELS[ours[-1].level]}
            return defaultdict(str, facts)

        return latest

    def close(self):
        for node in self._started:
            node.on_shutdown()
        self.executor.shutdown()
        for node in (*self._started, self.node):
            node.destroy_node()
