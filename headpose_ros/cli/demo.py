"""`headpose demo`."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
import cv2
import numpy as np

from headpose_ros.drawing.annotation import annotated
from headpose_ros.errors import HeadPoseError
from headpose_ros.geometry.rotations import Transform
from headpose_ros.geometry.shapes import NONE
from headpose_ros.imaging.frame import as_frame
from headpose_ros.offline.video_writer import video_writer
from headpose_ros.sources.capture import Capture, DeviceMode
from headpose_ros.support import portrait
from headpose_ros.support.allocator import keep_large_buffers
from headpose_ros.support.reporting import ros_problem
from headpose_ros.tracking.head import user_angles

RATE, CLIP_SECONDS, LIVE_SECONDS = 20, 4, 10.0
LONGEST_SIDE = 1280
# Takes a frame. Gives the primary head's pose and class, and the annotated frame.
Send = Callable[[np.ndarray], tuple[Transform | None, str, np.ndarray]]


def _portrait_clip() -> Iterator[np.ndarray]:
    began, count = time.monotonic(), RATE * CLIP_SECONDS
    for index in range(count):
        time.sleep(max(began + index / RATE - time.monotonic(), 0))
        yield portrait.scene(640, 480, phase=index / count)


def _at_most(image: np.ndarray, side: int) -> np.ndarray:
    scale = side / max(image.shape)
    return (
        image
        if scale >= 1
        else cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    )


def _free_name() -> Path:
    path, numbers = Path("headpose_demo.mp4"), itertools.count(2)
    while path.exists():
        path = Path(f"headpose_demo_{next(numbers)}.mp4")
    return path


@contextmanager
def _through_the_node() -> Iterator[Send]:
    from headpose_ros.ros.demo import exchange_with_node
    from headpose_ros.ros.transport import stay_on_this_machine

    stay_on_this_machine()
    with exchange_with_node() as exchange:
        yield exchange.send


@contextmanager
def _through_the_tracker(rate: float) -> Iterator[Send]:
    from headpose_ros.tracking.tracker import HeadTracker

    tracker, stamps = HeadTracker(backend="cpu"), itertools.count(0, 1 / rate)

    def send(bgr: np.ndarray) -> tuple[Transform | None, str, np.ndarray]:
        heads = tracker.update(bgr, next(stamps))
        picture = annotated(bgr, heads, tracker.camera_for(as_frame(bgr), None))
        if not heads:
            return None, NONE, picture
        pose = Transform(heads[0].position.tolist(), heads[0].orientation.tolist())
        return pose, heads[0].attention, picture

    with closing(tracker):
        yield send


def _pose_text(pose: Transform) -> str:
    position, orientation = (" ".join(f"{number:+.2f}" for number in part) for part in pose)
    yaw, pitch, roll = user_angles(pose.rotation)
    angles = f"yaw {yaw:+3.0f} pitch {pitch:+3.0f} roll {roll:+3.0f}"
    return f"xyz {position}  xyzw {orientation}  {angles}"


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
    keep_large_buffers()
    cv2.setNumThreads(1)
    rate: float = RATE
    if source is None:
        portrait.load()
        images = _portrait_clip()
    else:
        capture = Capture(source)
        frames = capture.frames(loop=False, wait=False, catch_up=True)
        images = (_at_most(frame.bgr, LONGEST_SIDE) for frame in frames)
        rate = capture.rate
        if capture.is_live:
            rate, seconds = DeviceMode().rate, seconds or LIVE_SECONDS
    route, label = _through_the_node(), "/head_pose"
    if problem := ros_problem():
        click.echo(f"{problem}, so the demo runs the tracker without ROS.", err=True)
        route, label = _through_the_tracker(rate), "head"

    sent = poses = 0
    with route as send, video_writer(video, rate) as write:
        began = time.monotonic()
        for image in images:
            elapsed = time.monotonic() - began
            if sent and seconds and elapsed > seconds:
                break
            pose, attention, picture = send(image)
            write(picture)
            sent += 1
            if pose:
                poses += 1
                click.echo(f"{label} {elapsed:5.2f} s  {_pose_text(pose)}  {attention}")
    click.echo(f"{poses} poses for {sent} frames. The annotated video is {video}")
