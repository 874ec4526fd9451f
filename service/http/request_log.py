"""One line per request on standard error, written in batches by a thread so that a stalled reader stalls no request."""

import os
import threading
import time
from collections import deque
from contextlib import suppress

from starlette.types import Scope

_SECONDS_BETWEEN_WRITES = 0.2
_MOST_UNWRITTEN = 50_000
_LONGEST_TARGET = 300
_STANDARD_ERROR = 2


class RequestLog:
    def __init__(self) -> None:
        self._unwritten: deque[bytes] = deque(maxlen=_MOST_UNWRITTEN)
        self._second, self._stamp = 0, b""
        self._stopping = threading.Event()
        self._writer = threading.Thread(target=self._write_until_stopped, name="request log", daemon=True)

    def add(self, scope: Scope, status: int, seconds: float) -> None:
        """The target is logged as it came, still percent-encoded, so it cannot forge a line."""
        if (second := int(time.time())) != self._second:
            self._second, self._stamp = second, time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second)).encode()
        client = scope["client"][0].encode("unicode_escape") if scope.get("client") else b"-"
        target = scope["raw_path"] + b"?" + scope["query_string"] if scope["query_string"] else scope["raw_path"]
        parts = self._stamp, client, scope["method"].encode(), target[:_LONGEST_TARGET], status, seconds * 1000
        self._unwritten.append(b"%s %s %s %s %d %.1fms\n" % parts)

    def start(self) -> None:
        self._writer.start()

    def stop(self) -> None:
        self._stopping.set()
        self._writer.join(timeout=1)

    def _write_until_stopped(self) -> None:
        stopping = False
        while not stopping:
            stopping = self._stopping.wait(_SECONDS_BETWEEN_WRITES)
            lines = b"".join([self._unwritten.popleft() for _ in range(len(self._unwritten))])
            with suppress(OSError):  # A full disk or a closed pipe loses lines, not the service.
                while lines:
                    lines = lines[os.write(_STANDARD_ERROR, lines) :]
