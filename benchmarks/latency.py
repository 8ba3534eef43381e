"""From image published to pose received, beside an empty relay: `python -m benchmarks.latency`."""

from __future__ import annotations

import time

import click
import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from benchmarks.rig import NODE, rig_around
from headpose_ros import portrait
from headpose_ros.allocator import keep_large_buffers
from headpose_ros.ros.images import image_message

SIZES = ((640, 480), (1280, 720), (1920, 1080))
RATE = 30


def swaying(width: int, height: int, faces: int = 1) -> list[Image]:
    return [
        image_message(portrait.scene(width, height, faces, n / 60), Header()) for n in range(60)
    ]


@click.command()
@click.option("--frames", default=600, help="Frames for each row.")
def main(frames: int) -> None:
    keep_large_buffers()
    clips = {size: swaying(*size) for size in SIZES}
    for name, command in (("relay", ("benchmarks.relay",)), ("node", NODE)):
        began = time.monotonic()
        with rig_around(*command) as rig:
            rig.connect(clips[SIZES[0]][0])
            started, before = time.monotonic() - began, rig.cpu_seconds()
            rig.spin(3.0)
            idle = (rig.cpu_seconds() - before) / 3.0
            click.echo(
                f"{name}: first pose after {started:.2f} s; {idle:.2%} of a core while it waits"
            )
            for (width, height), messages in clips.items():
                rig.play(messages, RATE, 15)
                ages = rig.play(messages, RATE, frames)
                p50, p99 = 1000 * np.percentile(ages, [50, 99])
                click.echo(
                    f"  {width}x{height}: p50 {p50:.2f} ms, p99 {p99:.2f} ms, "
                    f"{len(ages)} of {frames} answered, {rig.megabytes():.0f} MB"
                )


if __name__ == "__main__":
    main()
