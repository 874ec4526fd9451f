"""The routes that list tags and compare snapshots."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from computekg.analysis.parameters import unknown_parameter
from computekg.difference import Diff, difference
from computekg.service.http.state import tag_of
from computekg.service.http.work import bounded
from computekg.service.reloading import Sessions
from computekg.service.rest.routes import PREFIX
from computekg.session import Session
from computekg.store.tags import TagList

# Tags come and go without a commit, so these replies do not follow from the snapshot alone.
NOT_KEPT = {"Cache-Control": "no-store"}

router = APIRouter(prefix=PREFIX, tags=["REST"])


@router.get("/tags", operation_id="tags", summary="The tags, which `at` answers from", response_model=TagList)
async def tags(request: Request) -> Response:
    _require_known(request)
    return _json(TagList.of(await bounded(request, request.app.state.sessions.local_store().tags)))


@router.get("/diff", operation_id="diff", summary="What changed between two tags or commits", response_model=Diff)
async def diff(
    request: Request,
    a: Annotated[str, Query(description="A tag or a commit's number; by default the commit before `b`")] = "",
    b: Annotated[str, Query(description="A tag or a commit's number; by default the newest commit")] = "",
    limit: Annotated[int, Query(description="The most entities to list", ge=0, le=10_000)] = 100,
    offset: Annotated[int, Query(description="How many entities to skip", ge=0)] = 0,
) -> Response:
    _require_known(request, "a", "b", "limit", "offset")
    async with ends_of_diff(request, a, b) as ends:
        return await bounded(request, lambda: _json(difference(*ends).reply(offset, limit)))


@asynccontextmanager
async def ends_of_diff(request: Request, a: str, b: str) -> AsyncIterator[list[Session | None]]:
    """The two sessions, held open. None is the empty graph."""
    sessions: Sessions = request.app.state.sessions
    asked_at = tag.name if (tag := tag_of(request)) else None
    ends = sessions.local_store().ends_of_diff(a or None, b or asked_at)
    async with AsyncExitStack() as held:
        yield [None if end is None else await held.enter_async_context(sessions.at(end)) for end in ends]


def _require_known(request: Request, *names: str) -> None:
    for name in request.query_params.keys() - set(names):
        raise unknown_parameter(name, list(names))


def _json(reply: Diff | TagList) -> Response:
    return Response(to_json(reply), media_type="application/json", headers=NOT_KEPT)
