import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import os
from pathlib import Path
from xml.etree import ElementTree

from headpose_ros.ros import transport
from headpose_ros.ros.transport import PROFILE_VARIABLES, own_transport


def profile(monkeypatch, buffer):
    monkeypatch.setattr(transport, "_granted_buffer", lambda: buffer)
    before = dict(os.environ)
    with own_transport() as chosen:
        tree = ElementTree.fromstring(Path(os.environ[PROFILE_VARIABLES[0]]).read_text())
    assert dict(os.environ) == before
    return chosen, lambda tag: [element.text for element in tree.iterfind(f".//{{*}}{tag}")]


def test_small_kernel_buffers_keep_shared_memory_and_name_the_cure(monkeypatch):
    chosen, texts = profile(monkeypatch, 208 << 10)
    assert texts("type") == ["SHM"] and not texts("defaultUnicastLocatorList")
    assert "sudo sysctl -w net.core.rmem_max=" in chosen.cure


def test_humbles_localhost_only_stays_on_loopback(monkeypatch):
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    _, texts = profile(monkeypatch, 4 << 20)
    assert texts("type") == ["SHM", "UDPv4"] and texts("address") == ["127.0.0.1"]


def test_on_a_network_no_transport_is_added_but_shared_memory(monkeypatch):
    monkeypatch.delenv("ROS_AUTOMATIC_DISCOVERY_RANGE")
    monkeypatch.delenv("ROS_LOCALHOST_ONLY", raising=False)
    _, texts = profile(monkeypatch, 4 << 20)
    assert texts("type") == ["SHM"] and texts("listenSocketBufferSize") == [str(4 << 20)]


@pytest.mark.parametrize("theirs", [*PROFILE_VARIABLES, "a file here", "another RMW"])
def test_the_users_own_set_up_is_left_alone(monkeypatch, tmp_path, theirs):
    monkeypatch.chdir(tmp_path)
    if theirs == "a file here":
        Path("DEFAULT_FASTRTPS_PROFILES.xml").touch()
    elif theirs == "another RMW":
        monkeypatch.setattr(transport, "get_rmw_implementation_identifier", lambda: "rmw_zenoh_cpp")
    else:
        monkeypatch.setenv(theirs, "mine.xml")
    before = dict(os.environ)
    with own_transport():
        assert dict(os.environ) == before
