import re

import pytest

from test.support.paths import finish, hide, start


@pytest.fixture
def view(tmp_path, monkeypatch):
    """Starts `headpose view` with no ROS, and gives the page's address. It must stop cleanly."""
    hide(tmp_path, monkeypatch, "rclpy")
    processes = []

    def serve(*arguments):
        processes.append(start("view", "--port", 0, "--backend", "cpu", *arguments))
        return re.search(r"http://\S+/", processes[-1].stdout.readline())[0]

    yield serve
    for process in processes:
        process.terminate()
        done = finish(process)
        assert done.returncode == 0 and "Traceback" not in done.stderr
