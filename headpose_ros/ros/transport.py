"""Sets Fast DDS up for camera frames, unless the user has set DDS up themselves.

Its shared-memory segment is smaller than one frame. What overflows is repaired seconds later, and
holds up the sender's other topics. So we send through a larger segment. A camera's segment is not
ours to change, so we have it send by UDP, into a buffer that holds whole frames.

The profile listens on no port or interface that ROS would not, and leaves discovery's range alone.
"""

from __future__ import annotations

import os
import random
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import jinja2
from rclpy.utilities import get_rmw_implementation_identifier

SEGMENT_BYTES = 16 << 20
WANTED_BUFFER_BYTES = 16 << 20
# With less, UDP loses more frames than shared memory does.
LEAST_BUFFER_BYTES = 2 << 20
# Fast DDS 2 reads the first of each pair, and Fast DDS 3 the second.
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_OTHER_SETTINGS = ("FASTDDS_BUILTIN_TRANSPORTS", "RMW_FASTRTPS_USE_QOS_FROM_XML")


class Transport(NamedTuple):
    description: str = "as DDS was set up"
    # What to do if frames are lost on their way in.
    cure: str = "See 'Images over DDS' in docs/cameras.md, or read the camera with source:="
    # Whether the annotated image may have a DDS participant of its own. A user's profile may fix
    # the ports, and their security files are for one.
    allows_second_participant: bool = False


def _granted_buffer() -> int:
    """How much of the wanted receive buffer the kernel allows."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WANTED_BUFFER_BYTES)
        # Linux reports twice what it grants.
        return trial.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 2


def _is_ours_to_set_up() -> bool:
    return (
        get_rmw_implementation_identifier().startswith("rmw_fastrtps")
        and not any(map(os.environ.get, PROFILE_VARIABLES + _OTHER_SETTINGS))
        and not any(map(os.path.exists, _PROFILE_FILES))
    )


def _profile(buffer: int) -> str:
    """With a `buffer` of 0, frames keep coming by shared memory."""
    template = Path(__file__).resolve().with_name("fastdds_profile.xml.jinja").read_text()
    loopback_only = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    on_localhost = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    return jinja2.Template(template, autoescape=True).render(
        segment=SEGMENT_BYTES,
        buffer=buffer,
        own_udp=buffer and (loopback_only or on_localhost),
        loopback_only=loopback_only,
    )


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    """Undone afterwards, or a child process would take our profile for the user's."""
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            del os.environ[name]


@contextmanager
def own_transport() -> Iterator[Transport]:
    """Make the process's first node inside this block."""
    if not _is_ours_to_set_up():
        yield Transport()
        return
    buffer = _granted_buffer()
    by_udp = buffer >= LEAST_BUFFER_BYTES
    way = "UDP" if by_udp else "shared memory"
    transport = Transport(
        description=f"frames come by {way}; UDP buffers may be {buffer >> 10} kB",
        allows_second_participant=os.environ.get("ROS_SECURITY_ENABLE") != "true",
    )
    if buffer < WANTED_BUFFER_BYTES:
        command = f"sudo sysctl -w net.core.rmem_max={WANTED_BUFFER_BYTES}"
        transport = transport._replace(cure=f"Run `{command}`, and restart the node")
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as file:
        file.write(_profile(buffer if by_udp else 0))
        file.flush()
        with _environment(dict.fromkeys(PROFILE_VARIABLES, file.name)):
            yield transport


def stay_on_this_machine() -> None:
    """For a demo or a benchmark: nothing reaches another host, or the user's own domain."""
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", *PROFILE_VARIABLES):
        os.environ.pop(name, None)
    theirs = os.environ.get("ROS_DOMAIN_ID", "").strip().lstrip("0")
    os.environ["ROS_DOMAIN_ID"] = random.choice(
        [str(n) for n in range(60, 101) if str(n) != theirs]
    )
