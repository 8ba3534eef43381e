"""`headpose demo`."""

from __future__ import annotations

import itertools
import os
import random
import time
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np

from headpose_ros.errors import HeadPoseError
from headpose_ros.sources.capture import Capture
from headpose_ros.sources.videos import video_writer
from headpose_ros.support import portrait
from headpose_ros.support.reporting import needing_ros
from headpose_ros.tracking.head import user_angles

RATE, CLIP_SECONDS, LIVE_SECONDS = 20, 4, 10.0
LONGEST_SIDE = 1280


def _portrait_clip() -> Iterator[np.ndarray]:
    for index in range(RATE * CLIP_SECONDS):
        due = time.monotonic() + 1 / RATE
        yield portrait.scene(640, 480, phase=index / (RATE * CLIP_SECONDS))
        time.sleep(max(due - time.monotonic(), 0))


def _at_most(image: np.ndarray, side: int) -> np.ndarray:
    scale = side / max(image.shape)
    return (
        image
        if scale >= 1
        else cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    )


def _free_name() -> Path:
    names = (Path(f"headpose_demo{f'_{n}' * (n > 1)}.mp4") for n in itertools.count(1))
    return next(path for path in names if not path.exists())


def stay_on_this_machine() -> None:
    """The frames reach no other host, and no robot that runs here on its usual domain."""
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ.setdefault("ROS_DOMAIN_ID", str(random.randint(60, 100)))


@click.command()
@click.argument("source", required=False)
@click.option("--video", type=Path, help="The annotated video. Default: a new headpose_demo.mp4.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    help=f"When to stop. Default: at a file's end, or after {LIVE_SECONDS:g} for a camera.",
)
def command(source: str | None, video: Path | None, seconds: float | None) -> None:
    """Sends SOURCE (a video, a photo or a webcam's number) through the node, over real DDS."""
    if video and video.exists():
        raise HeadPoseError(f"{video} exists. Delete it, or choose another --video.")
    video = video or _free_name()
    rate: float = RATE
    if source is None:
        portrait.load()
        images = _portrait_clip()
    else:
        capture = Capture(source)
        images = (
            _at_most(frame.bgr, LONGEST_SIDE) for frame in capture.frames(loop=False, wait=False)
        )
        rate, seconds = (
            (30.0, seconds or LIVE_SECONDS) if capture.is_live else (capture.rate, seconds)
        )
    stay_on_this_machine()
    with needing_ros():
        from headpose_ros.ros.demo import exchange_with_node

    frames = poses = 0
    with exchange_with_node() as exchange, video_writer(video, rate) as write:
        began = time.monotonic()
        for image in images:
            elapsed = time.monotonic() - began
            if frames and seconds and elapsed > seconds:
                break
            message, attention, picture = exchange.send(image)
            write(picture)
            frames += 1
            if message:
                poses += 1
                p, q = message.pose.position, message.pose.orientation
                yaw, pitch, roll = user_angles((q.x, q.y, q.z, q.w))
                click.echo(
                    f"/head_pose {elapsed:5.2f} s  xyz {p.x:+.2f} {p.y:+.2f} {p.z:+.2f}  "
                    f"xyzw {q.x:+.2f} {q.y:+.2f} {q.z:+.2f} {q.w:+.2f}  "
                    f"yaw {yaw:+3.0f} pitch {pitch:+3.0f} roll {roll:+3.0f}  {attention}"
                )
    click.echo(f"{poses} poses for {frames} frames. The annotated video is {video}")
