"""Runs the service on a socket until it is told to stop."""

import asyncio
import errno
import ipaddress
import logging
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import cast

import uvicorn
from fastapi import FastAPI

from computekg.errors import ComputekgError
from computekg.service.allocator import tune_allocator
from computekg.service.app import create_app
from computekg.service.http.connection import Connection
from computekg.service.settings import ANY, Settings
from computekg.store.backend import Backend

_SECONDS_TO_FINISH = 2
_BACKLOG = 2048
_MOST_QUEUED_BYTES = 128 * 1024
# Longer than proxies keep an idle connection, so that none is closed just as it is reused.
_SECONDS_KEPT_ALIVE = 75

_log = logging.getLogger("computekg.service")


def serve(backend: Backend, settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C. The address is printed on standard error once queries can be answered."""
    # While a thread fills an index, the event loop waits this long for the GIL after each of its system calls.
    sys.setswitchinterval(0.001)
    tune_allocator()
    with _listening(settings) as listener, _logging_to_stderr(), _stopped_by_signals():
        _Server(create_app(backend, settings), settings).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI, settings: Settings) -> None:
        config = uvicorn.Config(
            app,
            http=cast(type[asyncio.Protocol], partial(Connection, settings.limits)),
            lifespan="on",
            ws="none",
            log_config=None,
            log_level=logging.ERROR,
            access_log=False,
            server_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=_SECONDS_KEPT_ALIVE,
            timeout_graceful_shutdown=2 * _SECONDS_TO_FINISH,
        )
        super().__init__(config)
        self._app = app
        self._settings = settings

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            host, port = listener.getsockname()[:2]
            shown = f"[{host}]" if ":" in host else host
            _log.info("Serving at http://%s:%d%s/ (Ctrl-C stops)", shown, port, self._settings.path_prefix)
            if not ipaddress.ip_address(host).is_loopback and not self._settings.token:
                _log.warning("Anyone who can reach this address can read the whole graph. --token keeps it private.")
        settings = self._settings
        is_open = not settings.token and ANY in (*settings.allowed_origins, *settings.allowed_hosts)
        if is_open and (settings.write_token or await asyncio.to_thread(self._has_own_sources)):
            _log.warning(
                "With no token, any web page in a browser that reaches this address can read your own sources. "
                "Set --token, or both --allowed-origins and --allowed-hosts."
            )

    def _has_own_sources(self) -> bool:
        with suppress(ComputekgError):
            return any(self._app.state.sessions.current.snapshot.select('SELECT ?s { ?s ckg:tier "user" } LIMIT 1'))
        return False

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Queries that do not finish soon lose their workers, so that their clients get a 503 and no cut reply."""
        for running in (self._app.state.pool, self._app.state.work, self._app.state.writes):
            asyncio.get_running_loop().call_later(_SECONDS_TO_FINISH, running.close)
        await super().shutdown(sockets)


def _listening(settings: Settings) -> socket.socket:
    """Bound before the graph is loaded, so that a port in use is reported at once."""
    host, port = settings.host.strip("[]"), settings.port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise ComputekgError(f"Port {port} on {host} is already in use. Choose another with --port.") from None
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise ComputekgError(f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port.") from None
    # With megabytes queued in the kernel, a slow but steady reader would look stalled.
    with suppress(AttributeError, OSError):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _MOST_QUEUED_BYTES)
    return listener


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    handler = logging.StreamHandler(sys.stderr)
    _log.addHandler(handler)
    _log.setLevel(logging.INFO)
    try:
        yield
    finally:
        _log.removeHandler(handler)


@contextmanager
def _stopped_by_signals() -> Iterator[None]:
    """SIGTERM is a normal end, like Ctrl-C. Uvicorn raises the signal again once it has shut down."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, before)
