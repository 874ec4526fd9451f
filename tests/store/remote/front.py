"""A small server in front of a real one, which lets a test refuse, delay or spoil its replies."""

import threading
from contextlib import contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx

from benchmarks.peers import HOST


class Request(NamedTuple):
    headers: Message
    body: bytes


class Response(NamedTuple):
    status: int
    body: bytes = b""
    media_type: str = "text/plain"
    retry_after: str | None = None


@contextmanager
def front(peer, meddle):
    """Yields the query address. `meddle(request, forward)` gives the response; `forward()` gives the real one."""
    behind = httpx.URL(peer.url)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = Request(self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))

            def forward():
                headers = {name: self.headers[name] for name in ("Accept", "Content-Type") if self.headers[name]}
                reply = client.request(self.command, behind.join(self.path), content=request.body, headers=headers)
                return Response(reply.status_code, reply.content, reply.headers.get("content-type", "text/plain"))

            response = meddle(request, forward)
            with suppress(ConnectionError):
                self.send_response(response.status)
                self.send_header("Content-Type", response.media_type)
                if response.retry_after:
                    self.send_header("Retry-After", response.retry_after)
                self.end_headers()
                self.wfile.write(response.body)

        do_DELETE = do_POST

        def log_message(self, *_):
            pass

    with httpx.Client() as client, ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}{behind.path}"
        finally:
            server.shutdown()
