"""`headpose demo`."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from headpose_ros.drawing.annotation import annotated, at_most
from headpose_ros.errors import HeadPoseError
from headpose_ros.events.monitor import AttentionMonitor
from headpose_ros.geometry.rotations import Transform
from headpose_ros.geometry.shapes import NONE, person_name
from headpose_ros.imaging.frame import as_frame
from headpose_ros.messages.reading import Answer
from headpose_ros.offline.video_writer import video_writer
from headpose_ros.sources.capture import Capture, DeviceMode
from headpose_ros.support.allocator import keep_large_buffers
from headpose_ros.support.demo_clip import DEMO_CLIP
from headpose_ros.support.reporting import ros_problem
from headpose_ros.tracking.head import user_angles

LIVE_SECONDS, LONGEST_SIDE = 10.0, 1280
# Takes a frame and its stamp.
Send = Callable[[np.ndarray, float], Answer]


def _free_name() -> Path:
    path, numbers = Path("headpose_demo.mp4"), itertools.count(2)
    while path.exists():
        path = Path(f"headpose_demo_{next(numbers)}.mp4")
    return path


@contextmanager
def _through_the_node() -> Iterator[Send]:
    from headpose_ros.ros.clients.demo import exchange_with_node

    with exchange_with_node() as exchange:
        yield exchange.send


@contextmanager
def _through_the_tracker() -> Iterator[Send]:
    from headpose_ros.tracking.tracker import HeadTracker

    tracker, monitor = HeadTracker(backend="cpu"), AttentionMonitor()

    def send(bgr: np.ndarray, stamp: float) -> Answer:
        heads = tracker.update(bgr, stamp)
        picture = annotated(bgr, heads, tracker.camera_for(as_frame(bgr), None))
        events = [e.as_dict() | {"id": person_name(e.id)} for e in monitor.update(stamp, heads)]
        if not heads:
            return Answer(None, NONE, picture, events)
        pose = Transform(heads[0].position.tolist(), heads[0].orientation.tolist())
        return Answer(pose, heads[0].attention, picture, events)

    with closing(tracker):
        yield send


def _event_text(event: dict[str, Any]) -> str:
    until = "onwards" if event["end"] is None else f"to {event['end']:5.2f} s"
    what = f"{event['id']} {event['kind']} {event['target']}"
    return f"{what:20} from {event['start']:5.2f} s {until}"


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
    """Sends SOURCE (a video, a photo or a webcam's number) through the node, over real DDS.

    With no SOURCE, it is a built-in clip of two people.
    """
    if video and video.exists():
        raise HeadPoseError(f"{video} exists. Delete it, or choose another --video.")
    video = video or _free_name()
    keep_large_buffers()
    cv2.setNumThreads(1)
    capture = Capture(str(DEMO_CLIP) if source is None else source)
    rate = capture.rate
    if capture.is_live:
        rate, seconds = DeviceMode().rate, seconds or LIVE_SECONDS
    route, pose_label, event_label = _through_the_node(), "/head_pose", "/head_pose/events"
    if problem := ros_problem():
        click.echo(f"{problem}, so the demo runs the tracker without ROS.", err=True)
        route, pose_label, event_label = _through_the_tracker(), "head", "event"

    sent = poses = 0
    # An event's end takes the place of its beginning.
    story: dict[tuple[float, str, str], str] = {}
    with route as send, video_writer(video, rate) as write:
        began = time.monotonic()
        for frame in capture.frames(loop=False, wait=False, catch_up=True):
            # A file keeps its own time, however busy the machine is.
            stamp = time.monotonic() - began if capture.is_live else sent / rate
            if sent and seconds and stamp > seconds:
                break
            answer = send(at_most(frame.bgr, LONGEST_SIDE), stamp)
            write(answer.picture)
            sent += 1
            if answer.pose:
                poses += 1
                pose = _pose_text(answer.pose)
                click.echo(f"{pose_label} {stamp:5.2f} s  {pose}  {answer.attention}")
            for event in answer.events:
                text = story[event["start"], event["id"], event["kind"]] = _event_text(event)
                click.echo(f"{event_label} {text}")
    if story:
        click.echo("\n  ".join(["What happened:", *(story[key] for key in sorted(story))]))
    click.echo(f"{poses} poses for {sent} frames. The annotated video is {video}")
