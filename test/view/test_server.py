import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from test.support.paths import run


def ask(address, path, body=None, headers=()):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
    headers = {"Content-Type": "application/json"} | dict(headers)
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read(), response.headers


def test_only_the_pages_own_requests_are_answered(view):
    address = view()
    (server,) = (child for child in psutil.Process().children() if "view" in child.cmdline())
    assert {listener.laddr.ip for listener in server.net_connections()} == {"127.0.0.1"}
    for foreign in (
        {"Host": "other.invalid"},
        {"Host": "localhost.other.invalid"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        for path in ("/", "/now", "/picture.jpg", "/static/page.js"):
            assert ask(address, path, headers=foreign)[0] == 403
        assert ask(address, "/teach", '{"name": "x"}', foreign)[0] == 403
    through_ssh = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    status, body, headers = ask(address, "/now", headers=through_ssh)
    assert status == 200 and json.loads(body)["targets"] == []
    assert headers["Cache-Control"] == "no-store"
    for body in ("[]", "{", '{"name": 3}', '{"name": "camera"}'):
        status, answer, _ = ask(address, "/teach", body)
        assert status == 400 and json.loads(answer)["error"]


def test_a_camera_that_is_not_there_is_shown_as_such(view):
    address = view("/dev/video999")
    now = json.loads(ask(address, "/now")[1])
    assert now["state"] == "no_camera" and "plugged in" in now["problem"]
    assert ask(address, "/picture.jpg")[0] == 204


def test_a_bad_start_is_one_clear_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (line,) = run("view", "x.mp4", "--port", taken.getsockname()[1]).stderr.splitlines()
    assert "--port" in line
    (line,) = run("view", "absent.mp4", "--port", 0).stderr.splitlines()
    assert "absent.mp4 does not exist" in line
