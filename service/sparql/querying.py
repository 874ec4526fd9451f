"""Runs a query for a request, for as long as its client waits."""

import asyncio

from fastapi import Request
from starlette.requests import ClientDisconnect

from computekg.service.http.state import session_of
from computekg.sparql.query import Query, QueryResult


async def answer_query(request: Request, query: Query) -> QueryResult:
    """The result on the request's snapshot. A route must send one that is not `repeatable` with `NO_STORE`."""
    answer = asyncio.create_task(session_of(request).run_async(query))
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
