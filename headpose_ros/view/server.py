"""Serves the page, to this machine's own browser only."""

from __future__ import annotations

import logging
import re
import socket
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.serving import BaseWSGIServer, make_server

from headpose_ros.errors import HeadPoseError
from headpose_ros.view.session import Session

LOOPBACK = "127.0.0.1"
# Any port will do, since ssh may forward another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Or the browser would keep people's faces on its disk.
    "Cache-Control": "no-store",
}


def _refuse_other_sites() -> None:
    """Any page that the user has open can send requests here, or point its own name at us."""
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    if (
        not _OWN_HOST.fullmatch(host)
        or origin not in (None, f"http://{host}")
        or request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    ):
        abort(403, f"Only this page's own requests are answered. Type its {LOOPBACK} address.")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def make_app(session: Session, teach_zone: Callable[[str], str]) -> Flask:
    """`teach_zone` takes a name, and gives the new zone's YAML."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 4096
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/now")
    def now() -> dict[str, Any]:
        return session.snapshot()

    @app.get("/picture.jpg")
    def picture() -> Response:
        jpeg = session.picture()
        return Response(jpeg, status=200 if jpeg else 204, mimetype="image/jpeg")

    @app.post("/teach")
    def teach() -> dict[str, str]:
        body = request.get_json(silent=True)
        if not isinstance(body, dict) or not isinstance(body.get("name"), str):
            raise HeadPoseError('The zone has no name. Send JSON such as {"name": "screen"}.')
        return {"yaml": teach_zone(body["name"])}

    @app.errorhandler(HeadPoseError)
    def refuse(error: HeadPoseError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400

    return app


def listening_socket(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError:
        raise HeadPoseError(f"The port {port} is not free. Choose another with --port.") from None


def server_for(app: Flask, listener: socket.socket) -> BaseWSGIServer:
    # It would log every frame's request.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    port = listener.getsockname()[1]
    return make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
