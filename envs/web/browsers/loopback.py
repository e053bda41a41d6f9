"""Serves one site on a loopback port: to a person's browser, or to Chromium as its only proxy."""

import socket
import socketserver
import sys
import threading
from http.server import BaseHTTPRequestHandler
from typing import Any

from verdictgym.core.errors import Fault, describe
from verdictgym.envs.web.messages import Application, Request, Response

# Far above the largest form that our sites have.
_MAX_BODY_BYTES = 1 << 20
# How long closing waits for a client that is slow to take its page.
_FLUSH_SECONDS = 5


class Loopback(socketserver.ThreadingTCPServer):
    """Answers requests for `host`, by default its own address, and forwards nothing."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, site: Application) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.site = site
        self.host = self.address
        #: Held while the site answers, so that it sees one request at a time.
        self.lock = threading.Lock()
        self._failure: str | None = None
        self._open = True
        self.answering: set[threading.Thread] = set()
        self._thread = threading.Thread(target=self._accept, name="site", daemon=True)
        self._thread.start()

    def answer(self, request: Request) -> Response:
        try:
            with self.lock:
                return self.site(request)
        except Exception as error:
            self._failure = describe(error)
            return Response(500, "The site failed.")

    def check(self) -> None:
        """Raise what went wrong in the site, which a browser would only show as a page."""
        failure, self._failure = self._failure, None
        if failure:
            raise Fault(f"The site failed: {failure}")

    def close(self) -> None:
        if self._open:
            self._open = False
            # A connection wakes the thread, which spares it polling for this moment.
            with socket.create_connection(self.socket.getsockname()):
                if self._thread is not threading.current_thread():
                    self._thread.join()
            self.server_close()
            # The last page has to be sent before the process may exit.
            for thread in self.answering - {threading.current_thread()}:
                thread.join(_FLUSH_SECONDS)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # browsers hang up as they please
            super().handle_error(request, client_address)

    def _accept(self) -> None:
        while self._open:
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: Loopback
    disable_nagle_algorithm = True

    def finish(self) -> None:
        super().finish()
        self.server.answering.discard(threading.current_thread())

    def do_GET(self) -> None:
        self.server.answering.add(threading.current_thread())
        status, body, headers = self._response()
        data = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        defaults = {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store"}
        for name, value in {**defaults, "Content-Length": str(len(data)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing: the terminal is the user's."""

    def _response(self) -> Response:
        origin = f"http://{self.server.host}"
        target = self.path.removeprefix(origin)
        sender = self.headers.get("Origin", origin)
        if self.headers.get("Host") != self.server.host or target[:1] != "/" or sender != origin:
            return Response(403, f"Only {self.server.host} is served here.")
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or len(length) > 9 or int(length) > _MAX_BODY_BYTES:
            return Response(413, "That form is too large.")
        body = self.rfile.read(int(length)).decode(errors="replace")
        return self.server.answer(
            Request(self.command, target, self.headers.get("Cookie", ""), body)
        )
