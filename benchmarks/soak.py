"""Endurance over real DDS: `python -m benchmarks.soak`. It ends by itself, with 1 on a failure."""

from __future__ import annotations

import array
import math
import random
import sys
import time

import click
import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from benchmarks.latency import swaying
from benchmarks.rig import NODE, Rig, rig_around
from headpose_ros.ros.images import image_message
from headpose_ros.support import portrait
from headpose_ros.support.allocator import keep_large_buffers

RESTARTS, DAMAGED_SHARE, SCENE_FRAMES = 20, 0.01, 60
SIZES = ((320, 240), (400, 224))


def _scenes(size: tuple[int, int]) -> list[list[Image]]:
    empty = image_message(np.full((size[1], size[0], 3), 120, np.uint8), Header())
    return [[empty] * SCENE_FRAMES, swaying(*size, 1), swaying(*size, 2)]


def _damaged(message: Image, chance: random.Random) -> Image:
    fields = {
        name: getattr(message, name) for name in ("height", "width", "step", "encoding", "data")
    }
    faults: list[dict] = [
        {"data": array.array("B", bytes(chance.randrange(999)))},
        {"width": 0},
        {"step": 3},
    ]
    return Image(
        **fields | chance.choice([*faults, {"encoding": f"x{chance.random()}"}, {"height": 2**31}])
    )


def _endurance(rig: Rig, frames: int) -> bool:
    chance, scenes = random.Random(0), {size: _scenes(size) for size in SIZES}
    memory, unanswered, not_finite, heads, damaged = [], 0, 0, 0, 0
    stretch = frames // (RESTARTS + 1) + 1
    for start in range(RESTARTS + 1):
        rig.node.destroy_publisher(rig.camera)
        rig.camera = rig.node.create_publisher(
            Image, "image_raw", qos_profile_sensor_data if start % 3 == 1 else 5
        )
        choices = scenes[SIZES[start % 2]]
        rig.spin(0.6)
        rig.connect(choices[0][0])
        for number in range(stretch):
            if number % SCENE_FRAMES == 0:
                scene = chance.choice(choices)
            message = scene[number % SCENE_FRAMES]
            if chance.random() < DAMAGED_SHARE:
                damaged += 1
                rig.exchange(_damaged(message, chance), 0.005)
                continue
            unanswered += not rig.exchange(message, 0.5)
            heads += len(rig.last.poses)
            not_finite += any(
                not math.isfinite(pose.position.z + pose.orientation.w) for pose in rig.last.poses
            )
        memory.append(rig.megabytes())
    spread = max(memory) - min(memory)
    click.echo(
        f"{stretch * (RESTARTS + 1)} frames, {damaged} damaged, {RESTARTS} restarts: "
        f"{heads} heads, "
        f"{unanswered} sound frames unanswered, {not_finite} not finite, "
        f"memory {min(memory):.1f} to {max(memory):.1f} MB"
    )
    return heads > 0 and not not_finite and spread < 10 and rig.process.poll() is None


def _overload(rig: Rig) -> bool:
    """Many small faces make a frame that is slow to process and cheap to send."""
    gray = portrait.scene(400, 400, 25)[..., 1]
    data = array.array("B", gray.tobytes())
    message = Image(height=400, width=400, step=400, encoding="mono8", data=data)
    rig.connect(message)
    began = time.monotonic()
    for _ in range(200):
        rig.exchange(message, 1.0)
    frame_time = (time.monotonic() - began) / 200
    count, began = round(50 / frame_time), time.monotonic()
    ages = rig.play([message], 10 / frame_time, count)
    p50, p99 = np.percentile(ages, [50, 99]) / frame_time
    click.echo(
        f"overload: a frame takes {1000 * frame_time:.1f} ms; "
        f"fed {count / (time.monotonic() - began - 0.6):.0f} Hz, "
        f"it answered 1 in {count / len(ages):.1f}, aged {p50:.1f} (p50) and {p99:.1f} "
        "(p99) frame times"
    )
    return p99 < 3


def _at_720p(rig: Rig, frames: int) -> bool:
    messages = swaying(1280, 720)
    rig.connect(messages[0])
    answered = len(rig.play(messages, 30, frames))
    click.echo(f"1280x720 at 30 Hz: {answered} of {frames} answered")
    return answered >= 0.99 * frames


@click.command()
@click.option("--frames", default=100_000, type=click.IntRange(100, 10_000_000))
def main(frames: int) -> None:
    keep_large_buffers()
    with rig_around(*NODE) as rig:
        passed = [_endurance(rig, frames)]
    with rig_around(*NODE) as rig:
        passed += [_overload(rig), _at_720p(rig, min(frames, 1200))]
    sys.exit(0 if all(passed) and rig.process.returncode == 0 else 1)


if __name__ == "__main__":
    main()
