"""From image published to pose received, beside an empty relay: `python -m benchmarks.latency`."""

from __future__ import annotations

import itertools
import time
from contextlib import ExitStack

import click
import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from benchmarks.rig import NODE, Rig, rig_around
from headpose_ros.ros.images import image_message
from headpose_ros.support.allocator import keep_large_buffers
from training import portrait

SIZES = ((640, 480), (1280, 720), (1920, 1080))
RATE, IDLE_SECONDS = 30, 3.0
COMMANDS = {"relay": ("benchmarks.relay",), "node": NODE}


def swaying(width: int, height: int, faces: int = 1) -> list[Image]:
    return [
        image_message(portrait.scene(width, height, faces, n / 60), Header()) for n in range(60)
    ]


def _started(stack: ExitStack, name: str, first: Image) -> Rig:
    began = time.monotonic()
    rig = stack.enter_context(rig_around(*COMMANDS[name], namespace=f"/{name}"))
    rig.connect(first)
    started, before = time.monotonic() - began, rig.cpu_seconds()
    rig.spin(IDLE_SECONDS)
    idle = (rig.cpu_seconds() - before) / IDLE_SECONDS
    click.echo(f"{name}: first pose after {started:.2f} s; {idle:.2%} of a core while it waits")
    return rig


@click.command()
@click.option("--turns", default=15, type=click.IntRange(1), help="Of two seconds, for each row.")
def main(turns: int) -> None:
    """The two take turns, so that a machine whose speed drifts treats them alike."""
    keep_large_buffers()
    clips = {size: swaying(*size) for size in SIZES}
    with ExitStack() as stack:
        rigs = {name: _started(stack, name, clips[SIZES[0]][0]) for name in COMMANDS}
        for (width, height), messages in clips.items():
            ages: dict[str, list[float]] = {name: [] for name in rigs}
            for rig in rigs.values():
                rig.play(messages[-15:], RATE, 15)
            for _, name in itertools.product(range(turns), rigs):
                ages[name] += rigs[name].play(messages, RATE, len(messages))
            for name, rig in rigs.items():
                p50, p99 = 1000 * np.percentile(ages[name], [50, 99])
                click.echo(
                    f"  {width}x{height}, {name}: p50 {p50:.2f} ms, p99 {p99:.2f} ms, "
                    f"{len(ages[name])} of {turns * len(messages)} answered, "
                    f"{rig.megabytes():.0f} MB"
                )


if __name__ == "__main__":
    main()
