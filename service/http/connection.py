"""Uvicorn's fast HTTP protocol, mended where SPARQL clients trip on it, and with a limit on stalled downloads.

Its plain protocol would make a request half as dear again. This uses uvicorn's internals, so its version is capped.
"""

import asyncio
import math
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from computekg.limits import Limits
from computekg.service.http.bodies import largest_request
from computekg.service.http.problems import problem_response

_SECONDS_TO_READ_REFUSAL = 2


class Connection(HttpToolsProtocol):
    """Takes a query of any allowed size in the URL, bounds a request's head, and ignores offers to upgrade."""

    def __init__(self, limits: Limits, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._limits = limits
        self._largest_head = largest_request(limits)
        self._head_size: int | None = 0
        """None while a body is arriving."""
        self._send_clock: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(0)  # So that any unsent byte starts the clock.

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_send_clock()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._check_progress(math.inf)

    def resume_writing(self) -> None:
        self._stop_send_clock()
        super().resume_writing()

    def data_received(self, data: bytes) -> None:
        if self._head_size is not None:
            if self._head_size > self._largest_head:
                return
            self._head_size += len(data)
        self._unset_keepalive_if_required()
        try:
            while data:
                data = self._feed(data)
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
        if self._head_size is not None and self._head_size > self._largest_head:
            self._refuse_head()

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade():
            return
        self._head_size = None
        # httptools cannot split a URL of more than 64 KB. The request's task starts only after this returns.
        self.url, _, query = self.url.partition(b"?")
        super().on_headers_complete()
        self.scope["query_string"] = query

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._head_size = 0
            super().on_message_complete()

    def _check_progress(self, unsent_before: float) -> None:
        if (unsent := self.transport.get_write_buffer_size()) < unsent_before:
            self._send_clock = self.loop.call_later(self._limits.send_timeout, self._check_progress, unsent)
        else:
            self.transport.abort()

    def _stop_send_clock(self) -> None:
        if self._send_clock:
            self._send_clock.cancel()

    def _feed(self, data: bytes) -> bytes:
        """Parse the data, and give back what must be parsed again.

        Java's HTTP client offers to upgrade every request to HTTP/2, and httptools then drops the request's body.
        """
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as offer:
            method, version = self.parser.get_method(), self.parser.get_http_version().encode()
            if method == b"CONNECT":
                raise httptools.HttpParserError from None
            headers = b"".join(b"%s: %s\r\n" % header for header in self.headers if header[0] != b"upgrade")
            self.parser = httptools.HttpRequestParser(self)
            return b"%s %s HTTP/%s\r\n%s\r\n%s" % (method, self.url, version, headers, data[offer.args[0] :])
        return b""

    def _refuse_head(self) -> None:
        """Closing at once would reset the connection before the client, which is still writing, could read this."""
        response = problem_response(self._limits.exceeded("query_text_mb", "The request"))
        headers = [*response.raw_headers, (b"access-control-allow-origin", b"*"), (b"connection", b"close")]
        head = STATUS_LINE[response.status_code] + b"".join(b"%s: %s\r\n" % header for header in headers)
        self.transport.write(head + b"\r\n" + response.body)
        asyncio.get_running_loop().call_later(_SECONDS_TO_READ_REFUSAL, self.transport.close)
