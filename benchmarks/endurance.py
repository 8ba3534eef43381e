"""A long run on a robot that misbehaves in every way that the node is built to survive."""

from __future__ import annotations

import array
import math
import random
import time
from collections import Counter

import click
import numpy as np
from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from benchmarks.latency import swaying
from benchmarks.rig import Rig
from headpose_ros.ros.images import image_message
from headpose_ros.ros.types import message_class

SIZES = ((320, 240), (400, 224))
SCENE_FRAMES, PERIOD = 60, 1 / 120
# Depth and tf come with every so many frames.
DEPTH_EVERY, TF_EVERY = 3, 6
# Each act of the run ends with a lifecycle cycle, and with one of the faults that take real time.
ACTS = 200
# The node's memory is compared from this act on, when it has met every size and fault.
WARM_ACTS = 10
MOST_GROWTH_MEGABYTES = 10
DAMAGED_SHARE = LATE_SHARE = REPEATED_SHARE = 0.01
# Longer than the node takes to notice a dead or frozen camera.
PATIENCE = 2.0


def _scenes(size: tuple[int, int]) -> list[list[Image]]:
    """By their number of faces."""
    walls = [np.full((size[1], size[0], 3), level, np.uint8) for level in (120, 121)]
    empty = [image_message(wall, Header()) for wall in walls] * (SCENE_FRAMES // 2)
    return [empty, swaying(*size, 1), swaying(*size, 2)]


def _damaged(message: Image, chance: random.Random) -> Image:
    names = "height", "width", "step", "encoding", "data"
    faults: list[dict] = [
        {"data": array.array("B", bytes(chance.randrange(999)))},
        {"width": 0},
        {"step": 3},
        {"encoding": f"x{chance.random()}"},
        {"height": 2**31},
    ]
    return Image(**{name: getattr(message, name) for name in names} | chance.choice(faults))


def _depth(millimetres: int) -> Image:
    data = array.array("B", np.full((12, 16), millimetres, np.uint16).tobytes())
    return Image(height=12, width=16, step=32, encoding="16UC1", data=data)


class Endurance:
    ARGUMENTS = ("-p", "depth:=depth", "-p", "fixed_frame:=odom")

    def __init__(self, rig: Rig) -> None:
        self._rig, self._chance, self._counts = rig, random.Random(0), Counter[str]()
        self._scenes = {size: _scenes(size) for size in SIZES}
        self._depths = {"sound": _depth(700), "saturated": _depth(65535)}
        self._size, self._stamp = SIZES[0], time.time()
        self._depth_stamp = 0.0
        node, self._tf_kind = rig.node, message_class("tf2_msgs/TFMessage")
        self._depth = node.create_publisher(Image, "depth", 5)
        self._info = node.create_publisher(CameraInfo, "camera_info", 5)
        self._tf = node.create_publisher(self._tf_kind, "/tf", 100) if self._tf_kind else None
        self._lifecycle = node.create_client(ChangeState, "headpose/change_state")

    def run(self, frames: int) -> bool:
        slow_faults = self._die, self._freeze, self._restart, self._lose_depth
        memory = []
        self._rig.connect(self._scenes[self._size][0][0])
        for act in range(ACTS):
            while self._counts["frames"] < frames * (act + 1) / ACTS:
                self._play_scene()
            slow_faults[act % len(slow_faults)]()
            memory.append(self._rig.megabytes())
            self._cycle()
        counts, memory = self._counts, memory[WARM_ACTS:]
        click.echo(", ".join(f"{count} {name}" for name, count in counts.items()))
        click.echo(f"memory {min(memory):.1f} to {max(memory):.1f} MB")
        is_flat = max(memory) - min(memory) < MOST_GROWTH_MEGABYTES
        wrong = counts["not finite"] + counts["stale heads"] + counts["absurd distances"]
        return counts["heads"] > 0 and is_flat and not wrong and self._rig.process.poll() is None

    def _play_scene(self) -> None:
        chance = self._chance
        faces = chance.randrange(3)
        depth = chance.choice(["sound", "sound", "saturated"])
        is_depth_late, has_tf = chance.random() < 0.3, chance.random() < 0.5
        if chance.random() < 0.02:
            self._counts["jumps back"] += 1
            self._stamp -= 100
        focal = chance.choice([300.0, 300.0, 1.0, 0.0, math.nan])
        self._info.publish(CameraInfo(k=np.array([focal, 0, 160, 0, focal, 120, 0, 0, 1])))
        for number, message in enumerate(self._scenes[self._size][faces]):
            self._counts["frames"] += 1
            if has_tf and number % TF_EVERY == 0:
                self._send_tf()
            if chance.random() < DAMAGED_SHARE:
                self._counts["damaged"] += 1
                self._send(_damaged(message, chance), self._stamp)
            elif chance.random() < LATE_SHARE:
                self._counts["late"] += 1
                self._send(message, self._stamp - PERIOD)
            else:
                self._stamp += 0 if chance.random() < REPEATED_SHARE else PERIOD
                is_due = not 0 <= self._stamp - self._depth_stamp < (DEPTH_EVERY - 0.5) * PERIOD
                self._check(message, faces, depth if is_due else "", is_depth_late)

    def _send(self, message: Image, stamp: float, depth: str = "", late: bool = False) -> None:
        sendings = [(self._rig.camera, message)]
        if depth:
            self._depth_stamp = stamp
            sendings.insert(1 if late else 0, (self._depth, self._depths[depth]))
        for publisher, image in sendings:
            image.header.stamp, image.header.frame_id = Time(seconds=stamp).to_msg(), "eye"
            publisher.publish(image)

    def _send_tf(self) -> None:
        if self._tf:
            header = Header(stamp=Time(seconds=self._stamp).to_msg(), frame_id="odom")
            link = TransformStamped(header=header, child_frame_id="eye")
            self._tf.publish(self._tf_kind(transforms=[link]))

    def _check(self, message: Image, faces: int, depth: str, is_depth_late: bool = False) -> None:
        rig, counts = self._rig, self._counts
        rig.ages.clear()
        self._send(message, self._stamp, depth, is_depth_late)
        rig.spin(0.5, lambda: rig.ages and rig.last.header.stamp == message.header.stamp)
        if not rig.ages:
            counts["sound frames unanswered"] += 1
            return
        poses = rig.last.poses
        counts["heads"] += len(poses)
        counts["stale heads"] += max(len(poses) - faces, 0)
        for pose in poses:
            counts["not finite"] += not math.isfinite(pose.position.z + pose.orientation.w)
            counts["absurd distances"] += not 0.1 < pose.position.z < 3

    def _show_someone(self) -> Image:
        for message in self._scenes[self._size][1][:12]:
            self._stamp += PERIOD
            self._check(message, 1, "sound")
        return message

    def _die(self) -> None:
        self._counts["deaths"] += 1
        self._show_someone()
        self._rig.spin(PATIENCE, lambda: not self._rig.last.poses)
        self._counts["stale heads"] += len(self._rig.last.poses)

    def _freeze(self) -> None:
        self._counts["freezes"] += 1
        message, end = self._show_someone(), time.monotonic() + PATIENCE
        while self._rig.last.poses and time.monotonic() < end:
            self._stamp += PERIOD
            self._send(message, self._stamp, "sound")
            self._rig.spin(PERIOD)
        self._counts["stale heads"] += len(self._rig.last.poses)

    def _restart(self) -> None:
        self._counts["camera restarts"] += 1
        self._size = SIZES[self._counts["camera restarts"] % len(SIZES)]
        self._rig.restart_camera(
            self._chance.choice([QoSProfile(depth=5), qos_profile_sensor_data])
        )

    def _lose_depth(self) -> None:
        self._counts["depth outages"] += 1
        for message in self._scenes[self._size][1]:
            self._stamp += PERIOD
            self._check(message, 1, depth="")

    def _cycle(self) -> None:
        self._counts["lifecycle cycles"] += 1
        self._lifecycle.wait_for_service(10.0)
        for label in ("deactivate", "cleanup", "configure", "activate"):
            request = ChangeState.Request(transition=Transition(label=label))
            answer = self._lifecycle.call_async(request)
            self._rig.spin(30.0, answer.done)
            response = answer.result()
            if not (response and response.success):
                raise click.ClickException(f"The node did not {label}.")
        self._rig.connect(self._scenes[self._size][0][0])
