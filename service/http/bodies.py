"""A request's body, under a limit on its size and on how long it may stall."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import HTTPException, Request

from computekg.limits import MB, Limits

_ROOM_FOR_OTHER_PARAMETERS = 64 * 1024


def largest_request(limits: Limits) -> float:
    """Of one that holds a query, where percent-encoding may spend three bytes on each of the query's own."""
    return 3 * limits.query_text_mb * MB + _ROOM_FOR_OTHER_PARAMETERS


async def query_body(request: Request, limits: Limits) -> bytes:
    return b"".join([chunk async for chunk in query_chunks(request, limits)])


def query_chunks(request: Request, limits: Limits) -> AsyncIterator[bytes]:
    return body_chunks(request, limits, largest_request(limits), "query_text_mb")


async def body_chunks(request: Request, limits: Limits, most: float, limit: str) -> AsyncIterator[bytes]:
    declared, size, chunks = int(request.headers.get("content-length", 0)), 0, request.stream()
    while max(declared, size) <= most:
        try:
            async with asyncio.timeout(limits.send_timeout):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise HTTPException(
                408, str(limits.exceeded("send_timeout", "The body")), {"Connection": "close"}
            ) from None
        if chunk is None:
            return
        size += len(chunk)
        yield chunk
    raise limits.exceeded(limit, "The request")
