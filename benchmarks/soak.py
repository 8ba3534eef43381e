"""Endurance over real DDS: `python -m benchmarks.soak`. It ends by itself, with 1 on a failure."""

from __future__ import annotations

import array
import sys
import time

import click
import numpy as np
from sensor_msgs.msg import Image

from benchmarks.endurance import Endurance
from benchmarks.rig import NODE, Rig, rig_around
from headpose_ros.support.allocator import keep_large_buffers
from training import portrait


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
    return bool(p99 < 3)


@click.command()
@click.option("--frames", default=1_000_000, type=click.IntRange(100, 10_000_000))
def main(frames: int) -> None:
    keep_large_buffers()
    with rig_around(*NODE, *Endurance.ARGUMENTS) as rig:
        passed = [Endurance(rig).run(frames)]
    with rig_around(*NODE, "-p", "frozen_seconds:=0") as rig:
        passed.append(_overload(rig))
    sys.exit(0 if all(passed) and rig.process.returncode == 0 else 1)


if __name__ == "__main__":
    main()
