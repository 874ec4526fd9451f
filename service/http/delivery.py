"""Sends finished replies, and bounds the memory of those that wait for slow clients."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from computekg.limits import MB, Limits
from computekg.service.http.problems import problem_response

_CHUNK = 256 * 1024


class Delivery:
    """Middleware that sends a large reply once its route has ended, so that a slow client keeps no old snapshot open.

    A small reply is never refused. Nor is one that would wait alone, since the limit on a result's size covers that.
    """

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app = app
        self._limits = limits
        self._pending = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, collect)
        size = sum(len(message.get("body", b"")) for message in messages)
        if size <= _CHUNK:
            for message in messages:
                await send(message)
        elif self._pending and self._pending + size > self._limits.pending_mb * MB:
            messages.clear()
            refusal = self._limits.exceeded("pending_mb", "The replies that wait for slow clients")
            await problem_response(refusal)(scope, receive, send)
        else:
            self._pending += size
            try:
                await _send_in_chunks(messages, send)
            finally:
                self._pending -= size


async def _send_in_chunks(messages: list[Message], send: Send) -> None:
    """A whole body would be copied into the socket's buffer. The last, empty chunk waits until that has drained."""
    start, *parts = messages
    await send(start)
    for part in parts:
        for at in range(0, len(part["body"]), _CHUNK):
            await send({"type": "http.response.body", "body": part["body"][at : at + _CHUNK], "more_body": True})
    await send({"type": "http.response.body", "body": b""})
