"""`headpose view`."""

from __future__ import annotations

import signal
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
import cv2

from headpose_ros.cli.options import parameter_options
from headpose_ros.cli.teach import TEACH_SECONDS, announce
from headpose_ros.cli.zone_file import stored_values, zone_text
from headpose_ros.geometry.camera import Camera
from headpose_ros.settings.declarations import declarations
from headpose_ros.settings.parameter_file import read_parameter_file, settings_from_values
from headpose_ros.settings.parameters import NodeSettings, TrackerSettings
from headpose_ros.sources.capture import capture_for
from headpose_ros.support.allocator import keep_large_buffers
from headpose_ros.support.demo_clip import DEMO_CLIP
from headpose_ros.support.reporting import show_log
from headpose_ros.view.server import LOOPBACK, listening_socket, make_app, server_for
from headpose_ros.view.session import Session

_OF_THE_NODE = ("calibration", "source_width", "source_height", "source_rate", "frozen_seconds")
PARAMETERS = declarations(TrackerSettings) | {
    name: declarations(NodeSettings)[name] for name in _OF_THE_NODE
}


def _session(tracker: TrackerSettings, node: NodeSettings) -> Session:
    camera = Camera.from_yaml(node.calibration) if node.calibration else None
    return Session(capture_for(node, camera), camera, tracker, node.frozen_seconds)


def _teach(session: Session, save: Path | None, name: str) -> str:
    zone = session.teach(name, TEACH_SECONDS)
    announce(zone, save)
    return zone_text(zone)


@click.command()
@click.argument("source", required=False)
@click.option(
    "--port", default=8155, show_default=True, type=click.IntRange(0, 65535), help="0 for any."
)
@click.option("--save", type=Path, help="A parameter file to add taught zones to.")
@click.option("--params", type=Path, help="The node's parameter file. Default: --save's.")
@parameter_options(PARAMETERS)
def command(
    source: str | None, port: int, save: Path | None, params: Path | None, **options: Any
) -> None:
    """Shows SOURCE on a live page, with no ROS: a webcam's number, a video, a URL or a pipeline.

    With no SOURCE, it is the parameter file's, or else the built-in clip.
    """
    values = stored_values(save) if save else {}
    if params:
        values = read_parameter_file(params)
    given = {name: value for name, value in options.items() if value is not None}
    if "fov" in given:
        values["calibration"] = ""
    values |= given | {"source": source or values.get("source", "")}
    if values["source"] == "":
        click.echo("This is the built-in clip. For your webcam: headpose view 0", err=True)
        values["source"] = str(DEMO_CLIP)
    tracker, node = settings_from_values(values)
    if tracker.tf_frames:
        frames = ", ".join(tracker.tf_frames)
        click.echo(f"There is no tf here, so what needs these frames is off: {frames}", err=True)

    show_log()
    keep_large_buffers()
    cv2.setNumThreads(1)
    with (
        listening_socket(port) as listener,
        closing(_session(tracker, node)) as session,
        suppress(KeyboardInterrupt),
    ):
        server = server_for(make_app(session, partial(_teach, session, save)), listener)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.echo(f"Open http://{LOOPBACK}:{listener.getsockname()[1]}/  (Ctrl-C stops)")
        server.serve_forever()
