"""Serves the status page, on loopback and read-only."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mrfast.model.errors import UsageError

ADDRESS = "127.0.0.1"
STOP_WITHIN = 0.02


@contextmanager
def serving(port: int, render: Callable[[], bytes]) -> Iterator[str]:
    """Gives the page's URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            # A web page could otherwise read this one, through a name that it points at loopback.
            if self.headers.get("Host", "").partition(":")[0] not in (ADDRESS, "localhost"):
                self.send_error(HTTPStatus.FORBIDDEN)
            elif self.path != "/":
                self.send_error(HTTPStatus.NOT_FOUND)
            else:
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(render())

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer((ADDRESS, port), Handler)
    except OSError as error:
        raise UsageError(f"cannot serve the status on port {port}: {error.strerror}") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[STOP_WITHIN], daemon=True).start()
        try:
            yield f"http://{ADDRESS}:{server.server_port}/"
        finally:
            server.shutdown()
