"""Runs a query for a request, for as long as its client waits."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from computekg.service.http.state import session_of
from computekg.sparql.query import Query, QueryResult

T = TypeVar("T")


async def answer_query(request: Request, query: Query) -> QueryResult:
    """The result on the request's snapshot. A route must send one that is not `repeatable` with `NO_STORE`."""
    return await while_client_waits(request, session_of(request).run_async(query))


async def while_client_waits(request: Request, work: Coroutine[Any, Any, T]) -> T:
    answer = asyncio.create_task(work)
    departure = asyncio.create_task(_departure(request))
    try:
        await asyncio.wait([answer, departure], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        answer.cancel()
        departure.cancel()


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
