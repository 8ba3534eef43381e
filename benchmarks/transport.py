"""The share of a camera's frames that the node answers: `python -m benchmarks.transport`."""

from __future__ import annotations

import itertools
import subprocess
import sys

import click
import numpy as np
from rclpy.qos import QoSProfile, qos_profile_sensor_data

from benchmarks.latency import RATE, SIZES, swaying
from benchmarks.rig import NODE, rig_around
from headpose_ros.support.allocator import keep_large_buffers

CAMERAS = {"reliable": QoSProfile(depth=5), "best effort": qos_profile_sensor_data}
DISCOVERY_SECONDS = 4.0


@click.command()
@click.option("--seconds", default=10, type=click.IntRange(1, 600), help="For each row.")
def main(seconds: int) -> None:
    """The camera and the viewer are other processes, on Fast DDS's defaults."""
    keep_large_buffers()
    count = seconds * RATE
    for (width, height), camera, viewed in itertools.product(SIZES, CAMERAS, (False, True)):
        messages = swaying(width, height)
        with rig_around(*NODE) as rig:
            command = [sys.executable, "-m", "benchmarks.viewer"]
            viewer = subprocess.Popen(command, stdout=subprocess.PIPE) if viewed else None
            try:
                rig.spin(DISCOVERY_SECONDS)
                rig.restart_camera(CAMERAS[camera])
                rig.connect(messages[0])
                ages = rig.play(messages, RATE, count)
            finally:
                if viewer:
                    viewer.terminate()
            shown = f", {int(viewer.communicate()[0])} images viewed" if viewer else ""
        p50, p99 = 1000 * np.percentile(ages, [50, 99]) if ages else (np.nan, np.nan)
        click.echo(
            f"{width}x{height}, {camera}: {len(ages) / count:.1%} answered, "
            f"p50 {p50:.1f} ms, p99 {p99:.1f} ms{shown}"
        )


if __name__ == "__main__":
    main()
