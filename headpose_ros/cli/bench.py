"""`headpose bench`."""

from __future__ import annotations

import itertools
import math
import time
from collections import defaultdict
from contextlib import closing

import click
import cv2
import numpy as np

from headpose_ros import HeadPoseError, HeadTracker
from headpose_ros.sources.videos import Video
from headpose_ros.support.demo_clip import DEMO_CLIP, NODDING_BOX, NODDING_FRAMES
from headpose_ros.support.reporting import show_log

FACE_COUNTS = (1, 4, 16)
RATE, WARM_UP, SIZE = 30, 10, (1280, 960)
STAGES = ("detection", "crops", "pose network", "tracking", "whole frame")


def _crowd(faces: int) -> list[np.ndarray]:
    """A loop of the built-in clip's nodding person, in a square grid of copies."""
    (x0, y0, x1, y1), side = NODDING_BOX, math.isqrt(faces)
    cell = SIZE[0] // side, SIZE[1] // side
    shots = itertools.islice(Video(DEMO_CLIP).shots(), *NODDING_FRAMES)
    cells = (cv2.resize(shot.frame.bgr[y0:y1, x0:x1], cell) for shot in shots)
    return [np.tile(one, (side, side, 1)) for one in cells]


def _time_stages(
    tracker: HeadTracker, faces: int, frames: int
) -> tuple[dict[str, list[float]], int]:
    """Seconds for each stage in each frame that ran it, and how many heads were tracked."""
    images = _crowd(faces)
    tracker.reset()
    for index in range(-WARM_UP, 0):
        tracker.update(images[index % len(images)], index / RATE)
    samples, stages = defaultdict(list), tracker.stopwatch.seconds
    for index in range(frames):
        stages.clear()
        began = time.perf_counter()
        heads = tracker.update(images[index % len(images)], index / RATE)
        whole = time.perf_counter() - began
        for stage, seconds in stages.items():
            samples[stage].append(seconds)
        samples["tracking"].append(whole - sum(stages.values()))
        samples["whole frame"].append(whole)
    return samples, len(heads)


def _spread(seconds: list[float]) -> str:
    # A short run may end before the next search is due.
    if not seconds:
        return "not run"
    p50, p99 = np.percentile(seconds, [50, 99]) * 1000
    return f"{p50:.2f} / {p99:.2f}"


@click.command()
@click.option("--backend", type=click.Choice(["cpu", "tensorrt"]), help="Default: each that works.")
@click.option("--frames", default=300, type=click.IntRange(10), help="Frames for each row.")
@click.option("--threads", default=1, type=click.IntRange(1, 64), help="CPU threads.")
def command(backend: str | None, frames: int, threads: int) -> None:
    """Times each stage on this machine, for 1, 4 and 16 faces in 1280x960 video."""
    cv2.setNumThreads(1)
    click.echo(
        "Milliseconds as p50 / p99. Detection counts only the frames that ran it. "
        "Tracking includes the eyes."
    )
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
                cells = "".join(f"{_spread(samples[stage]):>16}" for stage in STAGES)
                click.echo(f"{name:9}{found:6}{cells}")
