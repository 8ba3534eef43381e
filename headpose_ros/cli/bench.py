"""`headpose bench`."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from typing import Any

import click
import cv2
import numpy as np

from headpose_ros import HeadPoseError, HeadTracker
from headpose_ros.cli.reporting import show_log
from headpose_ros.support import portrait

FACE_COUNTS = (1, 4, 16)
RATE, CYCLE, WARM_UP = 30, 60, 10
STAGES = ("detection", "crops", "pose network", "tracking", "whole frame")


def _time_stages(
    tracker: HeadTracker, faces: int, frames: int
) -> tuple[dict[str, list[float]], int]:
    """Seconds for each stage in each frame that ran it, and how many heads were tracked."""
    spent: dict[str, float] = defaultdict(float)

    def timed(stage: str, function: Callable) -> Callable:
        def run(*arguments: Any, **options: Any) -> Any:
            began = time.perf_counter()
            result = function(*arguments, **options)
            spent[stage] += time.perf_counter() - began
            return result

        return run

    detector, pose = tracker.finder.detector, tracker.pose
    watched = [
        ("detection", detector, "detect"),
        ("crops", pose, "crops"),
        ("pose network", pose.network, "run"),
    ]
    for stage, owner, method in watched:
        setattr(owner, method, timed(stage, getattr(owner, method)))
    images = [portrait.scene(1280, 960, faces, index / CYCLE) for index in range(CYCLE)]
    update, samples = timed("whole frame", tracker.update), defaultdict(list)
    tracker.reset()
    for index in range(-WARM_UP, frames):
        spent.clear()
        heads = update(images[index % CYCLE], index / RATE)
        spent["tracking"] = 2 * spent["whole frame"] - sum(spent.values())
        for stage, seconds in spent.items() if index >= 0 else ():
            samples[stage].append(seconds)
    for _, owner, method in watched:
        delattr(owner, method)
    return samples, len(heads)


@click.command()
@click.option("--backend", type=click.Choice(["cpu", "tensorrt"]), help="Default: each that works.")
@click.option("--frames", default=300, type=click.IntRange(10), help="Frames for each row.")
@click.option("--threads", default=1, type=click.IntRange(1, 64), help="CPU threads.")
def command(backend: str | None, frames: int, threads: int) -> None:
    """Times each stage on this machine, for 1, 4 and 16 faces in 1280x960 video."""
    cv2.setNumThreads(1)
    click.echo("Milliseconds as p50 / p99. Detection counts only the frames that ran it.")
    click.echo(f"{'backend':9}{'faces':>6}" + "".join(f"{stage:>16}" for stage in STAGES))
    for name in [backend] if backend else ["cpu", "tensorrt"]:
        if name == "tensorrt":
            show_log()
        try:
            tracker = HeadTracker(backend=name, threads=threads)
        except HeadPoseError as error:
            if backend or name == "cpu":
                raise
            click.echo(f"{name:9} is not available: {error}")
            continue
        with closing(tracker):
            for faces in FACE_COUNTS:
                samples, found = _time_stages(tracker, faces, frames)
                spreads = (np.percentile(samples[stage], [50, 99]) * 1000 for stage in STAGES)
                cells = "".join(f"{f'{p50:.2f} / {p99:.2f}':>16}" for p50, p99 in spreads)
                click.echo(f"{name:9}{found:6}{cells}")
