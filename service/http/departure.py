"""Stops the work for a request when its client leaves."""

import asyncio

from starlette.requests import ClientDisconnect
from starlette.types import Receive

# Most requests end sooner, and are spared the cost of a task.
_SECONDS_BEFORE_WATCHING = 0.05


class UntilClientLeaves:
    """Cancels what its block awaits, and raises ClientDisconnect. The request's body must have been read."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._left = False

    def __enter__(self) -> None:
        request = asyncio.current_task()
        assert request
        self._pending: asyncio.Handle | asyncio.Task[None]
        self._pending = request.get_loop().call_later(_SECONDS_BEFORE_WATCHING, self._start, request)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._pending.cancel()
        del self._pending  # A cancelled task keeps its frame, and so this object: a cycle for each slow request.
        if self._left:
            raise ClientDisconnect

    def _start(self, request: asyncio.Task[None]) -> None:
        self._pending = asyncio.create_task(self._watch(request))

    async def _watch(self, request: asyncio.Task[None]) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._left = True
        request.cancel()
